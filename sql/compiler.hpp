#pragma once

#include "runtime/execution/query_plan.hpp"
#include "runtime/formats/external_input.hpp"
#include "runtime/storage/table.hpp"
#include "sql/plan/logical_query.hpp"
#include "sql/query_settings.hpp"

/// From a request's text to the stages that answer it. Any fault is a `query_error`.
namespace volley {

/// Takes the place of a `?`.
struct sql_parameter {
  std::string type; ///< A SQL type name.
  value content;    ///< As the request's JSON gave it; booleans are 0 and 1.
};

struct sql_request {
  std::string text;
  std::vector<sql_parameter> parameters;
  query_context context; ///< Already laid over the server's defaults; `SET` overrides it.
  std::string result_format = "object";
};

/// A table of the schema `sys`.
struct system_table {
  std::string name;
  std::vector<field> columns;
  std::function<std::vector<value::list>()> list_rows;
};

struct planning_environment {
  const catalog_snapshot* catalog = nullptr;
  file_access files;
  uint64_t memory_bytes = 0;  ///< Of each worker; it bounds broadcast tables and rankings.
  std::string segment_folder; ///< Where an ingestion writes, relative to deep storage.
  decltype(call_context::find_lookup) find_lookup;
  std::function<std::vector<std::string>()> lookup_names;
  std::span<const system_table> system_tables;
};

struct compiled_query {
  query_plan stages; ///< The last has a `result` output, or `segments` if there is a target.
  query_settings settings;
  std::vector<field> columns; ///< Of the result, or of the segments.
  std::optional<ingestion_target> target;
};

/// Parses, binds, optimizes and splits a statement. `EXPLAIN` compiles to a query that gives the plan.
compiled_query compile_sql(const sql_request& request, const planning_environment& environment);

} // namespace volley
