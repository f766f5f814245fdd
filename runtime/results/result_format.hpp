#pragma once

#include <string>
#include <string_view>

namespace volley {

/// What tells Druid's five result formats, Drill's and Avatica's apart.
struct result_format {
  bool is_csv = false;
  bool has_keys = false; ///< Rows are objects.
  bool is_lines = false; ///< Each row ends a line, instead of lying in one JSON array.
  bool is_drill = false; ///< Times are epoch milliseconds, and nested values are JSON, not texts of it.
  bool is_jdbc = false;  ///< Times are those of a wall clock, as numbers.

  /// In any case. An unknown name is a `query_error`.
  static result_format named(std::string_view name);

  /// The bytes around the cells of a row, header rows included.
  std::string row_opening() const;
  std::string row_closing() const;
};

} // namespace volley
