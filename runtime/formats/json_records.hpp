#pragma once

#include <optional>
#include <string>
#include <string_view>

/// Finds where the records of JSON text lie, without parsing them. Records are objects that follow each
/// other, on lines or not; `in_array` says that the file puts them in brackets. Broken text makes records
/// too, which end where the next good one seems to start.
namespace volley {

/// Where the next record starts, or the size of `text`.
size_t next_json_record(std::string_view text, size_t position, bool in_array);

/// The end of the record at `start`, by matching its brackets. Unless the text `is_complete`, a record that
/// reaches its end has none yet.
std::optional<size_t> json_record_end(std::string_view text, size_t start, bool in_array, bool is_complete);

/// The size of some leading part of padded `text` that holds only whole records.
size_t whole_json_records_size(std::string_view text, bool in_array);

/// `{"a":1}` for `{a:1}`.
std::string with_quoted_keys(std::string_view record);

} // namespace volley
