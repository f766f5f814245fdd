#pragma once

#include "runtime/base/error.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace volley {

enum class format_kind : uint8_t { delimited, json };

/// Druid's `inputFormat`.
struct input_format {
  format_kind kind = format_kind::delimited;
  std::string encoding; ///< Empty for UTF-8, or whatever a byte order mark names.

  // The rest is for delimited text.
  std::string delimiter = ",";
  bool has_quotes = true;           ///< CSV has, TSV has not.
  std::string list_delimiter;       ///< Empty if no field is a list.
  std::vector<std::string> columns; ///< Empty if a header names them.
  size_t skipped_lines = 0;
  bool trims_spaces = false;
  bool skips_empty_rows = false;
  bool has_decimal_commas = false;

  static input_format parse(std::string_view text);
  std::string to_json() const;
};

/// A file, or the inline data.
struct input_file {
  std::string path;
  uint64_t size_bytes = 0;
  std::optional<std::string> inline_data;
};

/// An `inputSource` that lists the files with their sizes, so that all workers divide them alike.
std::string describe_source(const std::vector<input_file>& files);
std::vector<input_file> files_of_source(std::string_view described);

/// The error for input that is damaged or does not match its description.
query_error unreadable_input(std::string_view path, std::string_view place, std::string_view reason);

} // namespace volley
