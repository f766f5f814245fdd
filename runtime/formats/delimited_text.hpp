#pragma once

#include "runtime/formats/field_index.hpp"
#include "runtime/formats/input_description.hpp"
#include "runtime/formats/raw_fields.hpp"

namespace volley {

field_syntax syntax_of(const input_format& format);

/// The size of the first `count` lines, if the text surely holds them.
std::optional<size_t> size_of_lines(std::string_view text, size_t count);

/// Puts one byte in the place of each `pattern`.
void replace_with_byte(buffer<char>& text, std::string_view pattern, char replacement);

/// The lines and fields of some CSV or TSV. Fields are numbered through the whole text.
class delimited_text {
public:
  explicit delimited_text(const input_format& format) : format_{format} {}

  /// `text` must stay in place for as long as it is read here. A long delimiter in it is shortened.
  void load(buffer<char>& text);

  const field_index& index() const { return index_; }
  size_t field_count(size_t line) const { return index_.lines[line + 1] - index_.lines[line]; }

  /// With its quotes and spaces.
  std::string_view spelling(size_t field) const {
    return {text_ + index_.starts[field], index_.starts[field + 1] - index_.starts[field] - 1};
  }

  /// The raw field: NULL if it is empty and not quoted.
  std::string_view value(size_t field, text_arena& arena) const;

  /// The raw fields that lie `position` after each of `first_fields`.
  void gather(std::span<const uint32_t> first_fields, size_t position, std::string_view* output,
              text_arena& arena) const;

  std::vector<std::string> values_of_line(size_t line) const;
  bool is_blank(size_t field) const;

private:
  inline std::string_view unwrap(size_t field, text_arena& arena) const;

  const input_format& format_;
  const char* text_ = nullptr;
  field_index index_;
};

/// `column_1` for the first.
std::string default_column_name(size_t position);

/// Trims a header's names, names the empty ones by their position, and numbers repeats: `a`, `a_2`.
std::vector<std::string> distinct_names(std::vector<std::string> header);

} // namespace volley
