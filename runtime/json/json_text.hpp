#pragma once

#include <string>
#include <string_view>
#include <vector>

/// JSON as text, with no document in between.
namespace volley {

/// Deeper documents are refused, so that walking one cannot exhaust a stack.
inline constexpr size_t max_json_depth = 500;

constexpr bool is_json_space(char character) {
  return character == ' ' || character == '\n' || character == '\r' || character == '\t';
}

constexpr bool needs_json_escape(char character) {
  return static_cast<unsigned char>(character) < ' ' || character == '"' || character == '\\';
}

/// Appends `text`, which is valid UTF-8, as a JSON string with its quotes.
void append_json_string(std::string& output, std::string_view text);

/// Appends one JSON value without its spaces and needless escapes; numbers keep their spelling. If `text` is
/// not JSON, the answer is false and what was appended is of no use.
bool append_compact_json(std::string& output, std::string_view text);

/// The elements of a JSON array, each as `append_compact_json` spells it.
std::vector<std::string> compact_json_elements(std::string_view array);

/// Whether `token` is a number, `true`, `false` or `null`.
bool is_json_literal(std::string_view token);

bool is_valid_utf8(std::string_view text);

/// `text` with U+FFFD in place of whatever is not UTF-8.
std::string as_valid_utf8(std::string_view text);

} // namespace volley
