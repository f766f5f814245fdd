#pragma once

#include "runtime/base/error.hpp"
#include "runtime/columns/data_type.hpp"
#include "runtime/formats/local_notation.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace volley {

enum class format_kind : uint8_t { delimited, json, parquet };

/// What is certain about a column of some Parquet files.
struct column_facts {
  // Of whole numbers, dates and times.
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;
  bool has_nulls = false;
  std::vector<std::string> labels; ///< If not empty, every text that it holds, in order.

  /// Whether the first three hold for the column when it is read as `type`.
  bool bounds(const data_type& type) const {
    return least <= greatest &&
           (type.is_integral() || type == type_kind::date || type == type_kind::timestamp);
  }
};

using fact_map = std::map<std::string, column_facts, std::less<>>;

/// Druid's `inputFormat`.
struct input_format {
  format_kind kind = format_kind::delimited;
  std::string encoding; ///< Empty for UTF-8, or whatever a byte order mark names.

  // For delimited text.
  std::string delimiter = ",";
  bool has_quotes = true;           ///< CSV has, TSV has not.
  std::string list_delimiter;       ///< Empty if no field is a list.
  std::vector<std::string> columns; ///< Empty if a header names them.
  size_t skipped_lines = 0;
  bool skips_units = false; ///< The row under a header is left out if it holds only units.
  bool trims_spaces = false;
  bool skips_empty_rows = false;
  bool quotes_nulls = false; ///< `""` is NULL, as in files that quote every field.
  notation spelling;
  std::string comment; ///< If not empty, lines that start with it are skipped.
  // For Drill, which reads text in its own way.
  std::string fields_column; ///< If not empty, each row is one list of its fields, however many.
  bool fills_empty = false;  ///< Empty and missing fields are empty text, not NULL.

  // For inferring the columns of delimited text or JSON.
  bool infers_times = true;
  bool infers_types = true; ///< Otherwise every single value is text.
  /// If the columns were inferred from a sample: the `value_kinds` that it showed in each.
  std::map<std::string, uint32_t, std::less<>> sampled_kinds;

  /// For JSON: whether keys may go without quotes.
  bool has_bare_keys = false;

  /// For Parquet: the columns that are lists in some file.
  std::vector<std::string> list_columns;
  fact_map facts;

  static input_format parse(std::string_view text);
  std::string to_json() const;
};

/// A file, or the inline data.
struct input_file {
  std::string path;
  uint64_t size_bytes = 0;
  std::optional<std::string> inline_data;
  std::vector<std::string> folders; ///< Between the folder that the query named and the file.
  std::string url;                  ///< Where a web server has it, after any redirects.

  bool is_remote() const { return !inline_data && !path.starts_with('/'); }
};

/// Druid's `inputSource`, with the files listed and measured so that all workers divide them alike.
struct listed_source {
  std::vector<input_file> files;
  std::vector<std::string> path_columns; ///< The names that stand for a part of each row's path.

  uint64_t total_bytes() const;

  static listed_source parse(std::string_view text);
  std::string to_json() const;
};

/// The error for input that is damaged or does not match its description.
query_error unreadable_input(std::string_view path, std::string_view place, std::string_view reason);

} // namespace volley
