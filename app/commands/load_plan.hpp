#pragma once

#include "runtime/formats/external_input.hpp"

/// What `volley load` makes of some files.
namespace volley {

struct load_options {
  std::vector<std::string> files;
  std::string table;
  bool replaces = false;
  std::string time_column; ///< Empty to look for one.
  std::string time_format; ///< As for `--time-format`; empty to tell from the values.
  bool ignores_time = false;
  std::string list_delimiter;
  format_hints hints;
  std::string partition_by; ///< A unit of SQL's `PARTITIONED BY`, or empty to choose one.
};

struct load_plan {
  std::vector<std::string> files;
  std::string input_format;
  uint64_t total_bytes = 0;
  double estimated_rows = 0;
  std::vector<field> columns; ///< In the types that they are read as.
  std::optional<size_t> time_column;
  std::string time_format;
  std::string partition_by;
  std::vector<std::string> notes;
};

load_plan plan_load(const load_options& options, const file_access& access);

/// The SELECT that gives the rows as they would be stored, reading the plan's files at `paths`.
std::string load_query(const load_plan& plan, std::span<const std::string> paths);

/// The INSERT or REPLACE that carries the plan out, reading its files at `paths`.
std::string load_statement(const load_plan& plan, const load_options& options,
                           std::span<const std::string> paths);

} // namespace volley
