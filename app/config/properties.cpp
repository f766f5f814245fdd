#include "app/config/properties.hpp"

#include <unicode/unistr.h>

#include <algorithm>

namespace volley {
namespace {

constexpr std::string_view blanks = " \t\f\r";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return trimmed(line);
}

bool is_continued(std::string_view line) {
  const size_t backslashes = line.size() - (line.find_last_not_of('\\') + 1);
  return backslashes % 2 == 1;
}

/// Takes a run of escapes such as `\u00e9`, in which Java's own tools write all but ASCII.
std::string take_utf16_escapes(std::string_view& text) {
  constexpr size_t escape_bytes = 6;
  size_t end = 0;
  while (text.substr(end).starts_with("\\u") &&
         std::min(text.find_first_not_of("0123456789abcdefABCDEF", end + 2), text.size()) >=
             end + escape_bytes)
    end += escape_bytes;
  std::string characters;
  icu::UnicodeString::fromUTF8(text.substr(0, end)).unescape().toUTF8String(characters);
  text.remove_prefix(end);
  return characters;
}

/// Takes characters up to the first of `ends` that is not escaped.
std::string take_unescaped(std::string_view& text, std::string_view ends) {
  constexpr std::string_view escapes = "tnrf";
  constexpr std::string_view meanings = "\t\n\r\f";
  std::string taken;
  while (!text.empty() && ends.find(text.front()) == std::string_view::npos) {
    if (const std::string characters = take_utf16_escapes(text); !characters.empty()) {
      taken += characters;
      continue;
    }
    const bool is_escaped = text.front() == '\\' && text.size() > 1;
    text.remove_prefix(is_escaped ? 1 : 0);
    const size_t escape = is_escaped ? escapes.find(text.front()) : std::string_view::npos;
    taken += escape == std::string_view::npos ? text.front() : meanings[escape];
    text.remove_prefix(1);
  }
  return taken;
}

property parse_entry(std::string_view entry, size_t line) {
  std::string key = take_unescaped(entry, "=: \t\f");
  entry = trimmed(entry);
  if (entry.starts_with('=') || entry.starts_with(':'))
    entry = trimmed(entry.substr(1));
  return {.key = std::move(key), .value = take_unescaped(entry, ""), .line = line};
}

} // namespace

std::vector<property> parse_properties(std::string_view text) {
  if (text.starts_with(byte_order_mark))
    text.remove_prefix(byte_order_mark.size());
  std::vector<property> properties;
  for (size_t line = 1; !text.empty(); ++line) {
    std::string entry{take_line(text)};
    if (entry.empty() || entry.starts_with('#') || entry.starts_with('!'))
      continue;
    const size_t first_line = line;
    for (; is_continued(entry); ++line) {
      entry.pop_back();
      entry += take_line(text);
    }
    properties.push_back(parse_entry(entry, first_line));
  }
  return properties;
}

} // namespace volley
