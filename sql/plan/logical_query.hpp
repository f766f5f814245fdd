#pragma once

#include "runtime/results/export_folder.hpp"
#include "sql/plan/logical.hpp"

namespace volley {

/// Where an INSERT or a REPLACE puts its rows.
struct ingestion_target {
  std::string table;
  /// The length of a time chunk as an ISO 8601 period, or empty for `PARTITIONED BY ALL`.
  std::string chunk_period;
  /// Columns of the query's plan. They need not be among its outputs.
  std::vector<column_id> clustered_by;
  /// For a REPLACE, the times whose rows it hides; `OVERWRITE ALL` is the one interval of all time.
  std::optional<std::vector<time_interval>> replaced;
  bool replaces_only_filled_chunks = false;  ///< Narrows `replaced` to the time chunks that get rows.
  std::vector<std::string> unsorted_columns; ///< Multi-value columns that keep the order of their values.
  /// If set, the rows go to files, and `table` only describes them.
  std::optional<export_destination> exported;
};

struct output_column {
  std::string name;
  column_id column = 0; ///< A column of the plan. Several outputs may name the same one.
};

/// What a front end makes of a statement.
struct logical_query {
  plan root;
  /// For an ingestion, the first is `__time`, a TIMESTAMP.
  std::vector<output_column> outputs;
  std::optional<ingestion_target> target;
  column_ids ids; ///< For the columns that later phases add.
};

} // namespace volley
