#include "app/terminal/display_text.hpp"

#include <fmt/core.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

namespace volley {
namespace {

/// Reads the code point at `position` and moves past it. Negative for bytes that are not UTF-8.
UChar32 next_code_point(std::string_view text, size_t& position) {
  UChar32 code = 0;
  U8_NEXT(reinterpret_cast<const uint8_t*>(text.data()), position, text.size(), code);
  return code;
}

bool is_printable_ascii(UChar32 code) {
  return code >= ' ' && code <= '~';
}

bool steers_terminal(UChar32 code) {
  const auto category = static_cast<UCharCategory>(u_charType(code));
  return category == U_CONTROL_CHAR || category == U_LINE_SEPARATOR || category == U_PARAGRAPH_SEPARATOR ||
         u_hasBinaryProperty(code, UCHAR_BIDI_CONTROL) != 0;
}

std::string escape(UChar32 code) {
  switch (code) {
  case '\n':
    return "\\n";
  case '\r':
    return "\\r";
  case '\t':
    return "\\t";
  default:
    return code < 0x80 ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
  }
}

size_t width_of(UChar32 code) {
  if (code < 0 || is_printable_ascii(code))
    return 1;
  if ((U_GET_GC_MASK(code) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) != 0)
    return 0;
  const int32_t east_asian = u_getIntPropertyValue(code, UCHAR_EAST_ASIAN_WIDTH);
  return east_asian == U_EA_WIDE || east_asian == U_EA_FULLWIDTH ? 2 : 1;
}

} // namespace

std::string visible_text(std::string_view text) {
  std::string visible;
  visible.reserve(text.size());
  for (size_t position = 0; position < text.size();) {
    const size_t start = position;
    const UChar32 code = next_code_point(text, position);
    if (code < 0) {
      visible += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[start]));
      position = start + 1;
    } else if (!is_printable_ascii(code) && steers_terminal(code)) {
      visible += escape(code);
    } else {
      visible += text.substr(start, position - start);
    }
  }
  return visible;
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  for (size_t position = 0; position < text.size();)
    width += width_of(next_code_point(text, position));
  return width;
}

std::string shortened(std::string_view text, size_t width) {
  if (display_width(text) <= width)
    return std::string{text};
  size_t kept = 0;
  for (size_t position = 0, used = 0; (used += width_of(next_code_point(text, position))) < width;)
    kept = position;
  return std::string{text.substr(0, kept)} + "…";
}

std::string_view whole_characters(std::string_view text, size_t bytes) {
  while (bytes > 0 && bytes < text.size() && U8_IS_TRAIL(text[bytes]))
    --bytes;
  return text.substr(0, bytes);
}

std::string counted(uint64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (size_t end = digits.size(); end > 3; end -= 3)
    digits.insert(end - 3, 1, ',');
  return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

} // namespace volley
