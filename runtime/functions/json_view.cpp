#include "runtime/functions/json_view.hpp"

#include "runtime/text/numbers.hpp"
#include "runtime/text/unicode.hpp"

#include <bit>
#include <charconv>
#include <cstring>

namespace volley {
namespace {

constexpr uint64_t each_byte = 0x0101010101010101;

/// The lowest set bit is in the first byte that equals `wanted`.
uint64_t matching_bytes(uint64_t word, char wanted) {
  const uint64_t difference = word ^ (each_byte * static_cast<uint8_t>(wanted));
  return (difference - each_byte) & ~difference & (each_byte << 7);
}

/// The position after the string that opens at `start`.
size_t string_end(std::string_view text, size_t start) {
  size_t at = start + 1;
  while (at < text.size()) {
    if (uint64_t word = 0; at + sizeof word <= text.size()) {
      std::memcpy(&word, text.data() + at, sizeof word);
      const uint64_t stops = matching_bytes(word, '"') | matching_bytes(word, '\\');
      at += std::countr_zero(stops) / 8;
      if (stops == 0)
        continue;
    }
    if (text[at] == '"')
      return at + 1;
    at += text[at] == '\\' ? 2 : 1;
  }
  return text.size();
}

size_t container_end(std::string_view text) {
  size_t depth = 0;
  for (size_t at = 0; at < text.size();) {
    const char byte = text[at];
    at = byte == '"' ? string_end(text, at) : at + 1;
    if (byte == '{' || byte == '[')
      ++depth;
    else if ((byte == '}' || byte == ']') && --depth == 0)
      return at;
  }
  return text.size();
}

/// The four digits after `\u` at the start of `text`, which it removes.
char32_t take_code_unit(std::string_view& text) {
  const std::string_view digits = text.substr(2, 4);
  uint32_t unit = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16);
  text.remove_prefix(2 + digits.size());
  return unit;
}

void unescape(std::string& output, std::string_view text) {
  constexpr std::string_view letters = "bfnrt";
  constexpr std::string_view controls = "\b\f\n\r\t";
  for (size_t escape = text.find('\\'); escape < text.size() - 1 && !text.empty(); escape = text.find('\\')) {
    output += text.substr(0, escape);
    text.remove_prefix(escape);
    if (text[1] != 'u') {
      const size_t letter = letters.find(text[1]);
      output += letter == std::string_view::npos ? text[1] : controls[letter];
      text.remove_prefix(2);
      continue;
    }
    char32_t point = take_code_unit(text);
    if (point >= 0xD800 && point < 0xDC00 && text.starts_with("\\u"))
      point = 0x10000 + ((point - 0xD800) << 10) + (take_code_unit(text) & 0x3FF);
    append_code_point(output, point);
  }
  output += text;
}

} // namespace

bool json_view::holds_only_scalars() const {
  for (json_cursor element{*this}; is_array() && element.next();)
    if (element.value_onward().is_container())
      return false;
  return !is_object();
}

json_view json_view::member(std::string_view quoted_key) const {
  for (json_cursor next{*this}; is_object() && next.next();)
    if (next.key().text == quoted_key)
      return next.value_onward();
  return {};
}

std::string_view json_view::scalar_text(std::string& scratch) const {
  if (is_string()) {
    const std::string_view inside = text.substr(1, text.size() - 2);
    if (inside.find('\\') == std::string_view::npos)
      return inside;
    scratch.clear();
    unescape(scratch, inside);
    return scratch;
  }
  const auto real = parse_integer(text) ? std::nullopt : parse_real(text);
  if (!real)
    return text;
  scratch.resize(max_number_chars);
  return {scratch.data(), print_double(scratch.data(), *real)};
}

json_view first_json_value(std::string_view text) {
  if (json_view{text}.is_string())
    return {text.substr(0, string_end(text, 0))};
  if (json_view{text}.is_container())
    return {text.substr(0, container_end(text))};
  size_t end = 0;
  while (end < text.size() && text[end] != ',' && text[end] != '}' && text[end] != ']')
    ++end;
  return {text.substr(0, end)};
}

bool json_cursor::next() {
  if (started_) {
    rest_.remove_prefix(value().text.size());
    if (!rest_.starts_with(','))
      return false;
    rest_.remove_prefix(1);
  }
  if (rest_.empty() || rest_.front() == '}' || rest_.front() == ']')
    return false;
  started_ = true;
  value_bytes_ = 0;
  if (has_keys_) {
    key_ = {rest_.substr(0, string_end(rest_, 0))};
    rest_.remove_prefix(std::min(key_.text.size() + 1, rest_.size()));
  }
  return true;
}

json_view json_cursor::value() const {
  if (value_bytes_ == 0)
    value_bytes_ = first_json_value(rest_).text.size();
  return {rest_.substr(0, value_bytes_)};
}

} // namespace volley
