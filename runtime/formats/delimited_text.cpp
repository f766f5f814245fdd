#include "runtime/formats/delimited_text.hpp"

#include <unordered_map>

namespace volley {
namespace {

/// ASCII's unit separator stands in for a delimiter of several bytes.
constexpr char long_delimiter_mark = '\x1F';

std::string_view with_single_quotes(std::string_view inside, text_arena& arena) {
  size_t quote = inside.find('"');
  if (quote == std::string_view::npos)
    return inside;
  char* const start = arena.allocate(inside.size());
  char* next = start;
  for (; quote != std::string_view::npos; quote = inside.find('"')) {
    next = copy_padded(next, inside.substr(0, quote + 1));
    inside.remove_prefix(std::min(quote + 2, inside.size()));
  }
  return {start, copy_padded(next, inside)};
}

} // namespace

field_syntax syntax_of(const input_format& format) {
  return {.separator = format.delimiter.size() == 1 ? format.delimiter.front() : long_delimiter_mark,
          .has_quotes = format.has_quotes,
          .spaces_may_precede_quotes = format.trims_spaces};
}

std::optional<size_t> size_of_lines(std::string_view text, size_t count) {
  size_t size = 0;
  for (size_t line = 0; line < count; ++line) {
    const size_t end = text.find_first_of("\r\n", size);
    if (end == std::string_view::npos || text.substr(end) == "\r")
      return std::nullopt;
    size = end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
  }
  return size;
}

void replace_with_byte(buffer<char>& text, std::string_view pattern, char replacement) {
  std::string_view rest = text_of(text);
  char* kept = text.data();
  while (!rest.empty()) {
    const size_t before = std::min(rest.find(pattern), rest.size());
    std::memmove(kept, rest.data(), before);
    kept += before;
    if (before == rest.size())
      break;
    *kept++ = replacement;
    rest.remove_prefix(before + pattern.size());
  }
  text.resize(kept - text.data());
}

void delimited_text::load(buffer<char>& text) {
  if (format_.delimiter.size() > 1)
    replace_with_byte(text, format_.delimiter, long_delimiter_mark);
  text_ = text.data();
  index_fields(text_of(text), syntax_of(format_), index_);
}

[[gnu::always_inline]] inline std::string_view delimited_text::unwrap(size_t field, text_arena& arena) const {
  const std::string_view text = format_.trims_spaces ? without_spaces(spelling(field)) : spelling(field);
  if (text.empty())
    return null_field;
  if (!format_.has_quotes || text.front() != '"')
    return text;
  const std::string_view inside = text.substr(1, text.rfind('"') - 1);
  if (inside.empty() && format_.quotes_nulls)
    return null_field;
  return index_.saw_doubled_quotes ? with_single_quotes(inside, arena) : inside;
}

std::string_view delimited_text::value(size_t field, text_arena& arena) const {
  return unwrap(field, arena);
}

void delimited_text::gather(std::span<const uint32_t> first_fields, size_t position, std::string_view* output,
                            text_arena& arena) const {
  if (index_.saw_quotes || format_.trims_spaces) {
    for (const uint32_t first : first_fields)
      *output++ = unwrap(first + position, arena);
    return;
  }
  const char* const text = text_;
  const uint32_t* const starts = index_.starts.data() + position;
  for (const uint32_t first : first_fields) {
    const size_t size = starts[first + 1] - starts[first] - 1;
    *output++ = {size == 0 ? null_field.data() : text + starts[first], size};
  }
}

std::vector<std::string> delimited_text::values_of_line(size_t line) const {
  text_arena arena;
  std::vector<std::string> values;
  for (size_t field = index_.lines[line]; field < index_.lines[line + 1]; ++field)
    values.emplace_back(value(field, arena));
  return values;
}

bool delimited_text::is_blank(size_t field) const {
  return without_spaces(spelling(field)).empty();
}

std::string default_column_name(size_t position) {
  return fmt::format("column_{}", position + 1);
}

std::vector<std::string> distinct_names(std::vector<std::string> header) {
  std::unordered_map<std::string, size_t> uses;
  for (std::string& name : header) {
    name = std::string{without_spaces(name)};
    uses.try_emplace(name, 0);
  }
  for (size_t position = 0; position < header.size(); ++position) {
    const std::string stem = header[position].empty() ? default_column_name(position) : header[position];
    header[position] = stem;
    if (++uses[stem] == 1)
      continue;
    for (size_t number = uses[stem]; !uses.try_emplace(header[position], 1).second; ++number)
      header[position] = fmt::format("{}_{}", stem, number);
  }
  return header;
}

} // namespace volley
