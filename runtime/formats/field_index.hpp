#pragma once

#include "runtime/memory/buffer.hpp"

#include <string_view>
#include <vector>

/// Finds the fields and lines of delimited text, 64 bytes at a time. The text must be padded.
namespace volley {

/// A quote opens a quoted field only at the field's start; elsewhere in an unquoted field it is plain text.
struct field_syntax {
  char separator = ',';
  char line_end = '\n';
  char other_line_end = '\r'; ///< So CRLF reads as a line, and then a blank one.
  bool has_quotes = false;
  bool spaces_may_precede_quotes = false;
};

struct field_index {
  /// Field `i` runs from `starts[i]` to the separator or line end just before `starts[i + 1]`.
  buffer<uint32_t> starts;
  /// Line `i` has the fields from `lines[i]` up to `lines[i + 1]`. Text after the last line end is no line.
  buffer<uint32_t> lines;
  /// Where text follows the quote that closed a field, in order.
  std::vector<uint32_t> malformed;
  bool saw_quotes = false;
  bool saw_doubled_quotes = false;

  size_t line_count() const { return lines.size() - 1; }
  size_t line_start(size_t line) const { return starts[lines[line]]; }
};

void index_fields(std::string_view text, const field_syntax& syntax, field_index& index);

/// The size of `text` up to and including its last line end that is not quoted.
size_t whole_lines_size(std::string_view text, const field_syntax& syntax);

} // namespace volley
