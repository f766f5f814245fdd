#pragma once

#include "runtime/json/json.hpp"
#include "sql/compiler.hpp"

/// Druid's native batch tasks, `index_parallel` and `index`. Each is the same as some INSERT or REPLACE.
namespace volley::native {

/// Whether the text of a statement is a task's JSON instead of SQL.
bool is_spec(std::string_view text);

/// Of a statement that ran: a spec's own, or `query_controller` for SQL.
std::string task_type_of(std::string_view text);

/// With this key in its context, an ingestion stores the values of multi-value rows in the order that they
/// have.
inline constexpr const char* keeps_value_order_key = "__keepsValueOrder";

/// The task with its defaults filled in, as its payload shows it.
json with_defaults(const json& task);

struct translated_spec {
  std::string sql;
  // What SQL cannot say:
  bool replaces_filled_chunks = false;
  std::vector<std::string> unsorted_columns;
};

translated_spec translate_spec(const json& task, const planning_environment& environment);

/// Only the query that gives the rows to store.
translated_spec translate_selection(const json& task, const planning_environment& environment);

} // namespace volley::native
