#pragma once

#include "runtime/storage/table.hpp"

namespace volley {

/// A segment of a table, with what the catalog knows of its past.
struct segment_record {
  table_segment part;
  bool is_realtime = false;
  int64_t published_time = 0; ///< Epoch milliseconds. No two publications to a table share one.
  int64_t ordinal = 0;        ///< Within its publication.
  /// The catalog's versions at which its first and its last rows appeared. They differ only after a merge.
  int64_t oldest_rows_version = 0;
  int64_t newest_rows_version = 0;

  const segment_summary& summary() const { return *part.summary; }
  /// In Druid's form: the table, both ends of the chunk, the time of publication, and any ordinal.
  std::string id(std::string_view table_name) const;
};

using segment_records = std::vector<segment_record>;

/// From a segment's first row to just after its last.
time_interval times_of_rows(const segment_summary& segment);

} // namespace volley
