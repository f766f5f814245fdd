#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// Characters in UTF-8 text. Bytes that are not UTF-8 give odd answers, but are safe.
namespace volley {

constexpr bool is_continuation_byte(char byte) {
  return (static_cast<uint8_t>(byte) & 0xC0) == 0x80;
}

/// The character that starts at `start`, which is inside the text.
constexpr std::string_view character_at(std::string_view text, size_t start) {
  size_t end = start + 1;
  while (end < text.size() && is_continuation_byte(text[end]))
    ++end;
  return text.substr(start, end - start);
}

/// The character that ends at `end`, which is above 0.
constexpr std::string_view character_before(std::string_view text, size_t end) {
  size_t start = end - 1;
  while (start > 0 && is_continuation_byte(text[start]))
    --start;
  return text.substr(start, end - start);
}

/// Its length as Java, and thus Druid, counts it: a character beyond U+FFFF is two units.
size_t utf16_length(std::string_view text);

/// The bytes that the first `units` take, or all of them. A character is never cut: its first unit takes it.
size_t utf16_prefix_bytes(std::string_view text, size_t units);

/// A surrogate becomes U+FFFD.
void append_code_point(std::string& output, char32_t point);

enum class letter_case : bool { lower, upper };

/// By Unicode's full rules, with no locale.
std::string with_case(std::string_view text, letter_case wanted);

} // namespace volley
