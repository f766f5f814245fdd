#include "runtime/text/unicode.hpp"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/utf8.h>

#include <array>
#include <cstring>

namespace volley {
namespace {

constexpr size_t word_bytes = sizeof(uint64_t);

bool starts_with_ascii_word(const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, word_bytes);
  return (word & 0x8080808080808080) == 0;
}

size_t units_started_by(char byte) {
  return (is_continuation_byte(byte) ? 0 : 1) + (static_cast<uint8_t>(byte) >= 0xF0 ? 1 : 0);
}

} // namespace

size_t utf16_length(std::string_view text) {
  size_t at = 0;
  while (at + word_bytes <= text.size() && starts_with_ascii_word(text.data() + at))
    at += word_bytes;
  if (at + word_bytes > text.size() && at > 0 && starts_with_ascii_word(text.end() - word_bytes))
    return text.size();
  size_t units = at;
  for (; at < text.size(); ++at)
    units += units_started_by(text[at]);
  return units;
}

size_t utf16_prefix_bytes(std::string_view text, size_t units) {
  if (units >= text.size())
    return text.size();
  size_t at = 0;
  for (; at + word_bytes <= text.size() && starts_with_ascii_word(text.data() + at); at += word_bytes)
    if (at + word_bytes >= units)
      return units;
  for (size_t seen = at; at < text.size() && (seen < units || is_continuation_byte(text[at])); ++at)
    seen += units_started_by(text[at]);
  return at;
}

void append_code_point(std::string& output, char32_t point) {
  std::array<char, U8_MAX_LENGTH> bytes{};
  size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, U_IS_SURROGATE(point) ? 0xFFFD : point);
  output.append(bytes.data(), size);
}

std::string with_case(std::string_view text, letter_case wanted) {
  std::string changed;
  icu::StringByteSink<std::string> sink{&changed};
  UErrorCode status = U_ZERO_ERROR;
  const icu::StringPiece source{text.data(), static_cast<int32_t>(text.size())};
  if (wanted == letter_case::lower)
    icu::CaseMap::utf8ToLower("", 0, source, sink, nullptr, status);
  else
    icu::CaseMap::utf8ToUpper("", 0, source, sink, nullptr, status);
  return changed;
}

} // namespace volley
