#pragma once

#include "runtime/base/time_interval.hpp"
#include "runtime/columns/data_type.hpp"
#include "runtime/columns/value.hpp"

#include <memory>
#include <string>
#include <vector>

namespace volley {

inline constexpr const char* time_column = "__time";

/// Statistics of one column in one segment.
struct column_summary {
  std::string name;
  data_type type;
  uint64_t null_rows = 0;
  /// Over the values, or a multi-value column's elements, that are not NULL. NULL where unknown.
  value min;
  value max;
  uint64_t values = 0;             ///< The rows, or for lists the elements.
  uint64_t dictionary_entries = 0; ///< Of text.
  uint64_t plain_bytes = 0;        ///< Decoded.
  std::string distinct_sketch;     ///< See `distinct_sketch.hpp`.
};

/// What is known of a segment without opening it.
struct segment_summary {
  std::string file;       ///< Relative to deep storage, and never used again for other content.
  time_interval interval; ///< Its time chunk.
  uint64_t rows = 0;
  uint64_t file_bytes = 0;
  std::vector<column_summary> columns;

  const column_summary* find_column(std::string_view name) const;
};

/// As a Cap'n Proto message.
std::string serialize(const segment_summary& summary);
segment_summary parse_segment_summary(std::string_view message);

struct table_segment {
  std::shared_ptr<const segment_summary> summary;
  /// If not empty, only rows in these intervals count: a REPLACE hid the rest.
  std::vector<time_interval> visible;
};

/// Statistics of one column over a whole table.
struct table_column {
  std::string name;
  data_type type;         ///< One that the column converts to in every segment.
  uint64_t null_rows = 0; ///< 0 is certain; this includes segments that lack the column.
  value min;              ///< Certain, or NULL.
  value max;
  uint64_t values = 0;
  uint64_t dictionary_entries = 0; ///< Summed over the segments.
  uint64_t plain_bytes = 0;
  double distinct_values = 0; ///< An estimate.
  bool rankable = false;      ///< Whether it is text in every segment that has it.
};

/// A table as one snapshot of the catalog sees it.
struct table {
  std::string name;
  std::vector<table_column> columns;   ///< `__time` first.
  std::vector<table_segment> segments; ///< By time, then by age.
  uint64_t rows = 0;                   ///< At most this many, as it counts hidden rows too.

  const table_column* find_column(std::string_view column_name) const;
};

/// Works out a table's columns and statistics. `segments` come oldest first.
table describe_table(std::string name, std::vector<table_segment> segments);

/// The tables at one moment. Thread-safe.
class catalog_snapshot {
public:
  virtual ~catalog_snapshot() = default;

  /// Null if there is none.
  virtual std::shared_ptr<const table> find_table(std::string_view name) const = 0;
  virtual std::vector<std::string> table_names() const = 0;
};

} // namespace volley
