#pragma once

#include "runtime/json/json.hpp"
#include "sql/binder/query_binder.hpp"

/// Drill's logical plans in JSON, to and from our own.
namespace volley::drill {

class session;

/// The value of the context's `sqlDialect` for a request whose text is a logical plan.
inline constexpr const char* plan_dialect = "drillPlan";

/// The words in a plan that may be the names of nested columns, in capitals.
std::vector<std::string> names_mentioned(const json& document);

/// The rows that the plan stores. `queries` must find its tables through a session. A fault names its
/// operator and field.
binding::relation read_plan(const json& document, binding::query_binder& queries);

/// A plan that `read_plan` turns into the same rows. `tables` is the session in which `query` was bound.
json write_plan(const logical_query& query, const session& tables, const call_context& calls);

} // namespace volley::drill
