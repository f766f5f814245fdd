#pragma once

#include "runtime/catalog/task_record.hpp"
#include "runtime/json/json.hpp"

/// Where the task calls answer differently for a native spec than for SQL.
namespace volley {

bool is_native(const task_record& task);

/// `query_controller` for SQL, and otherwise the spec's own.
std::string task_type(const task_record& task);

json task_payload(const task_record& task);

/// Druid's `ingestionStatsAndErrors`.
json native_report(const task_record& task);

} // namespace volley
