#pragma once

#include "runtime/catalog/database.hpp"
#include "runtime/catalog/segment_record.hpp"

#include <span>

namespace volley {

/// All that one ingestion, merge or append changes in a table.
struct publication {
  std::string task_id;
  std::string table;
  std::string folder;           ///< In deep storage. The task writes only there.
  int64_t snapshot_version = 0; ///< Of the snapshot that it was planned on.
  std::vector<segment_summary> segments;
  /// For a REPLACE, the times whose rows it hides.
  std::optional<std::vector<time_interval>> replaced;
  /// For a merge, the segments whose rows the new ones hold.
  segment_records merged;
  bool is_realtime = false;
  bool fail_if_empty = false;
  bool may_have_strays = false; ///< An earlier attempt may have left files, or may still be writing some.
  uint64_t rows_read = 0;
  uint64_t rows_exported = 0; ///< By a task that changes no table.
  std::string report;         ///< Kept with the task, in whatever form the caller likes.

  uint64_t rows() const;
};

/// Refuses a row outside the replaced times, and no rows at all where that is not allowed.
void check_rows(const publication& change);

/// Refuses to put an ARRAY where a table holds text, which may be multi-value, and the reverse.
void check_column_type(const std::string& table_name, const field& added, const data_type& stored);

/// Makes the change within the caller's write transaction. `current` is the table before it, or null.
void apply(const publication& change, const table* current, database& catalog, int64_t now);

struct table_version {
  int64_t number = 0; ///< The catalog's.
  int64_t time = 0;   ///< Later than that of the table's last change, whatever the clocks do.
};

/// Starts a change to a table, within the caller's write transaction.
table_version next_version(database& catalog, const std::string& table_name, int64_t now);

} // namespace volley
