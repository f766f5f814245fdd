#include "runtime/formats/json_records.hpp"

#include "runtime/formats/json_marks.hpp"
#include "runtime/json/json_text.hpp"

#include <algorithm>

namespace volley {
namespace {

size_t skip_spaces(std::string_view text, size_t position) {
  while (position < text.size() && is_json_space(text[position]))
    ++position;
  return position;
}

size_t skip_spaces_backward(std::string_view text, size_t end) {
  while (end > 0 && is_json_space(text[end - 1]))
    --end;
  return end;
}

/// The closing quote, or the line break that no string may hold, or the end.
size_t string_end(std::string_view text, size_t position) {
  for (++position; position < text.size() && text[position] != '"' && text[position] != '\n'; ++position)
    if (text[position] == '\\' && position + 1 < text.size() && text[position + 1] != '\n')
      ++position;
  return position;
}

bool may_precede_value(char character) {
  return character == ':' || character == ',' || character == '[';
}

struct bracket_match {
  size_t end = std::string_view::npos;
  bool is_broken = false;
};

bracket_match match_brackets(std::string_view text, size_t start) {
  size_t depth = 0;
  for (size_t position = start; position < text.size(); ++position) {
    const char character = text[position];
    if (character == '"') {
      position = string_end(text, position);
      if (position < text.size() && text[position] == '\n')
        return {.end = position, .is_broken = true};
    } else if (character == '{' || character == '[') {
      if (depth > 0 && text[position - 1] == '\n' &&
          !may_precede_value(text[skip_spaces_backward(text, position) - 1]))
        return {.end = position, .is_broken = true};
      ++depth;
    } else if ((character == '}' || character == ']') && --depth == 0) {
      return {.end = position + 1};
    }
  }
  return {};
}

/// In valid JSON, a line break between `}` and `{` lies between two records, whatever came before.
size_t last_break_between_objects(std::string_view text) {
  for (size_t line_break = text.rfind('\n'); line_break != std::string_view::npos;) {
    const size_t before = skip_spaces_backward(text, line_break);
    const size_t after = skip_spaces(text, line_break);
    if (before > 0 && text[before - 1] == '}' && after < text.size() && text[after] == '{')
      return line_break + 1;
    line_break = text.substr(0, before).rfind('\n');
  }
  return 0;
}

} // namespace

size_t next_json_record(std::string_view text, size_t position, bool in_array) {
  const auto is_gap = [in_array](char character) {
    return is_json_space(character) || character == ',' ||
           (in_array && (character == '[' || character == ']'));
  };
  return std::find_if_not(text.begin() + position, text.end(), is_gap) - text.begin();
}

std::optional<size_t> json_record_end(std::string_view text, size_t start, bool in_array, bool is_complete) {
  bracket_match match;
  if (text[start] == '{' || text[start] == '[')
    match = match_brackets(text, start);
  else
    match.end = text.find_first_of(in_array ? "\r\n," : "\r\n", start);
  if (match.end != std::string_view::npos && !match.is_broken)
    return match.end;
  if (match.end == std::string_view::npos && !is_complete)
    return std::nullopt;
  // A record that was cut short may have swallowed the lines after it.
  const std::string_view swallowed = text.substr(0, match.end);
  return std::min(swallowed.find("\n{", start), swallowed.size());
}

size_t whole_json_records_size(std::string_view text, bool in_array) {
  if (const size_t size = in_array ? 0 : last_break_between_objects(text); size > 0)
    return size;
  size_t size = next_json_record(text, 0, in_array);
  if (const size_t sound = last_closed_container_end(text.substr(size)); sound > 0)
    return size + sound;
  while (size < text.size()) {
    const auto end = json_record_end(text, size, in_array, false);
    if (!end)
      break;
    size = next_json_record(text, *end, in_array);
  }
  return size;
}

std::string with_quoted_keys(std::string_view record) {
  std::string quoted;
  for (size_t start = 0, end = 0; start < record.size(); start = end) {
    end =
        record[start] == '"' ? string_end(record, start) + 1 : record.find_first_of("\"{}[],: \t\r\n", start);
    const bool is_word = record[start] != '"' && end > start;
    end = std::clamp(end, start + 1, record.size());
    const std::string_view quote =
        is_word && record.substr(skip_spaces(record, end)).starts_with(':') ? "\"" : "";
    quoted.append(quote).append(record.substr(start, end - start)).append(quote);
  }
  return quoted;
}

} // namespace volley
