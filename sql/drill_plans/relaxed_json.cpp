#include "sql/drill_plans/relaxed_json.hpp"

#include "runtime/base/error.hpp"

#include <algorithm>
#include <cctype>

namespace volley::drill {
namespace {

bool is_key_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 ||
         std::string_view{"_$@-+#*"}.find(character) != std::string_view::npos;
}

/// Of the string that `text` starts with, or all of `text` if that has no end.
size_t string_length(std::string_view text) {
  size_t end = 1;
  while (end < text.size() && text[end] != '"')
    end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

} // namespace

size_t blank_length(std::string_view text) {
  size_t length = 0;
  while (true) {
    length = std::min(text.find_first_not_of(" \t\r\n", length), text.size());
    const std::string_view opening = text.substr(length, 2);
    if (opening != "//" && opening != "/*")
      return length;
    const size_t end = text.find(opening == "//" ? "\n" : "*/", length + 2);
    if (end == std::string_view::npos && opening == "/*")
      throw query_error{error_category::invalid_input, "A comment that starts with [/*] has no end."};
    length = opening == "//" ? end : end + 2;
  }
}

json parse_relaxed_json(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  text.remove_prefix(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  std::string strict;
  while (!text.empty()) {
    size_t length = blank_length(text);
    if (length > 0) { // Line breaks stay, so that a fault is found on its own line.
      for (const char blank : text.substr(0, length))
        strict += blank == '\n' ? '\n' : ' ';
    } else if (is_key_character(text.front())) {
      length = std::ranges::find_if_not(text, is_key_character) - text.begin();
      const std::string_view rest = text.substr(length);
      const std::string_view quote = rest.substr(blank_length(rest)).starts_with(':') ? "\"" : "";
      strict.append(quote).append(text.substr(0, length)).append(quote);
    } else {
      length = text.front() == '"' ? string_length(text) : 1;
      strict += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return json::parse(strict, "The plan");
}

} // namespace volley::drill
