#pragma once

#include "runtime/formats/external_input.hpp"
#include "runtime/formats/input_description.hpp"
#include "runtime/memory/buffer.hpp"

namespace volley {

/// The start of a file's text.
struct text_sample {
  buffer<char> text;
  bool is_whole = false;
  bool is_plain = false;
};

/// A damaged file gives what can be read of it; a scan will report the damage.
text_sample sample_text(const input_file& file, const std::string& encoding);

/// From the lines at the start of the largest file.
double estimate_rows(const listed_source& source, const input_format& format);

/// Finds the format, and for delimited text its separator and header, from the first file that is not blank.
input_format detect_format(const std::vector<input_file>& files, std::string_view list_delimiter,
                           const format_hints& hints);

} // namespace volley
