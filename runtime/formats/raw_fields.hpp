#pragma once

#include "runtime/formats/padded_text.hpp"

#include <array>
#include <bit>
#include <optional>

/// A raw field is a value as padded text, cut from its row and freed of quotes, but not yet converted.
namespace volley {

inline constexpr std::array<char, memory::padding_bytes> null_field_bytes{};

/// NULL is an empty field at this one address.
inline constexpr std::string_view null_field{null_field_bytes.data(), 0};

inline bool is_null_field(std::string_view field) {
  return field.data() == null_field.data();
}

inline std::string_view without_spaces(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t'))
    text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t'))
    text.remove_suffix(1);
  return text;
}

/// Such as a postal code, which a number would not keep.
inline bool has_leading_zero(std::string_view digits) {
  constexpr uint16_t zero_and_digit = 0x3030;
  uint16_t first_two = 0;
  std::memcpy(&first_two, digits.data(), sizeof first_two);
  const uint16_t differences = first_two ^ zero_and_digit;
  // One test, since whether a number starts with 0 is hard to predict.
  return (std::rotr(differences, 8) | (digits.size() > 1 ? 0U : 10U)) < 10;
}

/// Reads the usual short numbers by whole words. Any other field gives nothing, and takes the general way.
namespace short_number {

inline constexpr uint64_t each_byte = 0x0101'0101'0101'0101;
inline constexpr size_t word_bytes = sizeof(uint64_t);

/// The last of `size` characters lands in the top byte, and digits become their values. `size` is 1 to 8.
inline uint64_t load(const char* text, size_t size) {
  uint64_t word = 0;
  std::memcpy(&word, text, word_bytes);
  return (word ^ (each_byte * '0')) << (8 * (word_bytes - size));
}

/// The top bit of each byte that is not a digit.
inline uint64_t non_digits(uint64_t word) {
  return (((word & (each_byte * 0x7F)) + (each_byte * (0x80 - 10))) | word) & (each_byte * 0x80);
}

/// Joins digits into pairs, pairs into fours, and fours into one number.
inline uint64_t join_digits(uint64_t word) {
  word = ((word * 10) + (word >> 8U)) & 0x00FF'00FF'00FF'00FF;
  word = ((word * 100) + (word >> 16U)) & 0x0000'FFFF'0000'FFFF;
  return ((word * 10'000) + (word >> 32U)) & 0xFFFF'FFFF;
}

/// How many digits a field starts with.
inline size_t leading_digits(std::string_view field) {
  for (size_t count = 0; count < field.size(); count += word_bytes)
    if (const uint64_t others = non_digits(load(field.data() + count, word_bytes)); others != 0)
      return std::min(field.size(), count + (std::countr_zero(others) / 8));
  return field.size();
}

[[gnu::always_inline]] inline std::optional<int64_t> digits(std::string_view field) {
  if (field.size() - 1 < word_bytes) {
    const uint64_t word = load(field.data(), field.size());
    return non_digits(word) == 0 ? std::optional<int64_t>{join_digits(word)} : std::nullopt;
  }
  if (field.size() - 1 >= 2 * word_bytes)
    return std::nullopt;
  const uint64_t head = load(field.data(), field.size() - word_bytes);
  const uint64_t tail = load(field.data() + field.size() - word_bytes, word_bytes);
  if ((non_digits(head) | non_digits(tail)) != 0)
    return std::nullopt;
  return (join_digits(head) * 100'000'000) + join_digits(tail);
}

/// Digits with at most one `Point`. Both sides of the division are exact, so it rounds correctly.
template <char Point>
[[gnu::always_inline]] inline std::optional<double> decimal(std::string_view field) {
  static constexpr std::array<double, word_bytes + 1> divisors{1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1, 1};
  if (field.size() - 1 >= word_bytes || (field.size() == 1 && field.front() == Point))
    return std::nullopt;
  const uint64_t word = load(field.data(), field.size());
  const uint64_t point = non_digits(word) >> 7U;
  if ((point & (point - 1)) != 0 || (word & (point * 0xFF)) != point * (Point ^ '0'))
    return std::nullopt;
  const uint64_t before_point = point - (point != 0 ? 1 : 0);
  const uint64_t closed_up = ((word & before_point) << 8U) | (word & ~(before_point | (point * 0xFF)));
  return static_cast<double>(static_cast<int64_t>(join_digits(closed_up))) /
         divisors[std::countr_zero(point) / 8];
}

} // namespace short_number

} // namespace volley
