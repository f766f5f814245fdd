#include "runtime/text/numbers.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

namespace volley {
namespace {

bool is_digit(char character) {
  return character >= '0' && character <= '9';
}

/// Removes a leading sign, and says whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+'))
    text.remove_prefix(1);
  return negative;
}

std::optional<int64_t> with_sign(uint64_t magnitude, bool negative) {
  if (magnitude > uint64_t{INT64_MAX} + (negative ? 1 : 0))
    return std::nullopt;
  return static_cast<int64_t>(negative ? 0 - magnitude : magnitude);
}

bool append_digit(uint64_t& magnitude, char digit) {
  return is_digit(digit) && !__builtin_mul_overflow(magnitude, 10, &magnitude) &&
         !__builtin_add_overflow(magnitude, digit - '0', &magnitude);
}

char* print_text(char* output, std::string_view text) {
  return std::ranges::copy(text, output).out;
}

constexpr uint64_t eight_digits_limit = 100'000'000;

/// A byte for each digit, the first one lowest. Halves, quarters and eighths of the word are divided at once.
uint64_t spread_digits(uint64_t number) {
  const uint64_t fours = (number / 10'000) | ((number % 10'000) << 32U);
  const uint64_t hundreds = ((fours * 10'486) >> 20U) & 0x0000'007F'0000'007F;
  const uint64_t pairs = hundreds | ((fours - (hundreds * 100)) << 16U);
  const uint64_t tens = ((pairs * 103) >> 10U) & 0x000F'000F'000F'000F;
  return tens | ((pairs - (tens * 10)) << 8U);
}

void store_digits(char* output, uint64_t digits) {
  digits |= 0x3030'3030'3030'3030;
  std::memcpy(output, &digits, sizeof digits);
}

/// It has no branch for each digit, and writes at least eight bytes.
char* print_magnitude(char* output, uint64_t number) {
  if (number >= eight_digits_limit) {
    output = print_magnitude(output, number / eight_digits_limit);
    store_digits(output, spread_digits(number % eight_digits_limit));
    return output + 8;
  }
  const uint64_t digits = spread_digits(number);
  const int zeros = std::countr_zero(digits | (uint64_t{1} << 56U)) / 8;
  store_digits(output, digits >> (8 * zeros));
  return output + 8 - zeros;
}

/// Lays out the fewest digits that read back exactly. fmt finds them in a third of the time of
/// `std::to_chars`. Copies have fixed sizes, and what they write too much is overwritten or left out.
template <class Real>
char* print_shortest(char* output, Real number) {
  constexpr int most_whole_digits = 7;
  constexpr int most_leading_zeros = 2;
  *output = '-';
  output += std::signbit(number) ? 1 : 0;
  const auto decimal = fmt::detail::dragonbox::to_decimal(std::abs(number));
  std::array<char, max_number_chars> digits;
  digits.fill('0');
  const auto count = static_cast<int>(print_magnitude(digits.data(), decimal.significand) - digits.data());
  const int whole_digits = count + decimal.exponent;
  if (whole_digits <= 0 && whole_digits >= -most_leading_zeros) {
    output = print_text(output, "0.00") - most_leading_zeros - whole_digits;
    std::memcpy(output, digits.data(), 24);
    return output + count;
  }
  const bool is_scientific = whole_digits <= 0 || whole_digits > most_whole_digits;
  const int point = is_scientific ? 1 : whole_digits;
  std::memcpy(output, digits.data(), 8);
  output[point] = '.';
  std::memcpy(output + point + 1, digits.data() + point, 16);
  output += std::max(count, point + 1) + 1;
  return is_scientific ? print_integer(print_text(output, "E"), whole_digits - 1) : output;
}

/// Most measures have few decimals, and those are found with one division.
char* print_if_thousandths(char* output, double number) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): the next line checks the result.
  const auto thousandths = static_cast<int64_t>((std::abs(number) * 1000) + 0.5);
  if (static_cast<double>(thousandths) / 1000 != std::abs(number))
    return nullptr;
  if (std::signbit(number))
    *output++ = '-';
  output = print_magnitude(output, thousandths / 1000);
  const auto fraction = static_cast<int>(thousandths % 1000);
  output[0] = '.';
  output[1] = static_cast<char>('0' + (fraction / 100));
  output[2] = static_cast<char>('0' + (fraction / 10 % 10));
  output[3] = static_cast<char>('0' + (fraction % 10));
  return output + 2 + (fraction % 100 != 0 ? 1 : 0) + (fraction % 10 != 0 ? 1 : 0);
}

template <class Real>
char* print_real(char* output, Real number) {
  if (std::isnan(number))
    return print_text(output, "NaN");
  if (std::isinf(number))
    return print_text(output, number < 0 ? "-Infinity" : "Infinity");
  if constexpr (std::is_same_v<Real, double>) {
    if (char* const end = std::abs(number) < 1e7 ? print_if_thousandths(output, number) : nullptr)
      return end;
  }
  return print_shortest(output, number);
}

} // namespace

std::optional<int64_t> parse_integer(std::string_view text) {
  constexpr size_t digits_that_always_fit = 18;
  const bool negative = take_sign(text);
  if (text.empty())
    return std::nullopt;
  uint64_t magnitude = 0;
  const std::string_view head = text.substr(0, digits_that_always_fit);
  for (const char digit : head) {
    if (!is_digit(digit))
      return std::nullopt;
    magnitude = (magnitude * 10) + (digit - '0');
  }
  for (const char digit : text.substr(head.size()))
    if (!append_digit(magnitude, digit))
      return std::nullopt;
  return with_sign(magnitude, negative);
}

std::optional<double> parse_real(std::string_view text) {
  const bool negative = take_sign(text);
  if (text.empty())
    return std::nullopt;
  double number = 0;
  if (is_digit(text.front()) || text.front() == '.') {
    const char* const end = text.data() + text.size();
    if (fast_float::from_chars(text.data(), end, number).ptr != end)
      return std::nullopt;
  } else if (text == "Infinity") {
    number = std::numeric_limits<double>::infinity();
  } else if (text == "NaN") {
    return std::numeric_limits<double>::quiet_NaN();
  } else {
    return std::nullopt;
  }
  return negative ? -number : number;
}

std::optional<int64_t> parse_decimal(std::string_view text, unsigned scale) {
  const bool negative = take_sign(text);
  const std::string_view whole = text.substr(0, text.find('.'));
  const std::string_view fraction = text.substr(std::min(whole.size() + 1, text.size()));
  if ((whole.empty() && fraction.empty()) || !std::ranges::all_of(fraction, is_digit))
    return std::nullopt;
  uint64_t magnitude = 0;
  for (const char digit : whole)
    if (!append_digit(magnitude, digit))
      return std::nullopt;
  for (unsigned place = 0; place < scale; ++place)
    if (!append_digit(magnitude, place < fraction.size() ? fraction[place] : '0'))
      return std::nullopt;
  if (fraction.size() > scale && fraction[scale] >= '5' && ++magnitude == 0)
    return std::nullopt;
  return with_sign(magnitude, negative);
}

char* print_integer(char* output, int64_t number) {
  *output = '-';
  const auto bits = static_cast<uint64_t>(number);
  return print_magnitude(output + (number < 0 ? 1 : 0), number < 0 ? 0 - bits : bits);
}

char* print_double(char* output, double number) {
  return print_real(output, number);
}

char* print_float(char* output, float number) {
  return print_real(output, number);
}

char* print_decimal(char* output, int64_t unscaled, unsigned scale) {
  if (scale == 0)
    return print_integer(output, unscaled);
  if (unscaled < 0)
    *output++ = '-';
  const uint64_t magnitude = unscaled < 0 ? 0 - static_cast<uint64_t>(unscaled) : unscaled;
  const uint64_t unit = power_of_ten(scale);
  output = std::to_chars(output, output + max_number_chars - 1, magnitude / unit).ptr;
  *output++ = '.';
  uint64_t fraction = magnitude % unit;
  for (unsigned place = scale; place-- > 0; fraction /= 10)
    output[place] = static_cast<char>('0' + (fraction % 10));
  return output + scale;
}

std::string double_to_string(double number) {
  std::array<char, max_number_chars> digits;
  return {digits.data(), print_double(digits.data(), number)};
}

} // namespace volley
