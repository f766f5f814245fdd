#pragma once

#include "app/http/message.hpp"
#include "runtime/json/json.hpp"
#include "runtime/results/result_envelope.hpp"
#include "sql/compiler.hpp"

#include <variant>

namespace volley {

/// A statement, and how its answer should look.
struct sql_call {
  sql_request request;
  result_headers headers;
};

/// Reads the body of a post to `/druid/v2/sql` or `/druid/v2/sql/task`, in any of its content types. Gives
/// the refusal to send if the body is unreadable, and throws a `query_error` if one of its fields is wrong.
std::variant<sql_call, http_response> read_sql_call(const http_request& request);

/// The field `context` of a request.
query_context read_context(const json& body);

/// The JSON body that asks for `call`, but for its parameters.
std::string sql_call_body(const sql_call& call);

} // namespace volley
