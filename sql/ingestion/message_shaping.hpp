#pragma once

#include "runtime/json/json.hpp"
#include "runtime/realtime/message_parsing.hpp"
#include "sql/compiler.hpp"

/// For a stream whose spec has transforms, metrics or the like. Each group of messages is the input of the
/// same query that a batch task with that spec would run.
namespace volley::native {

/// Runs a query to its end. Only `columns` and `rows` are set.
using query_runner = std::function<parsed_messages(sql_request)>;

/// `task` is an `index` task without an input source. A message is rejected if it makes the query fail, or if
/// its row cannot go into `existing`, which may be null.
parsed_messages shape_messages(const json& task, std::span<const std::string_view> messages,
                               const table* existing, const query_runner& run);

/// Refuses a task that could shape no message.
void check_shaping(const json& task, const catalog_snapshot& tables);

} // namespace volley::native
