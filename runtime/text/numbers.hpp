#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// Numbers to and from text. Reals are spelled as Java spells them, since Druid's clients expect that.
namespace volley {

/// An optional sign and decimal digits, and nothing else. Empty if it is not that, or does not fit.
std::optional<int64_t> parse_integer(std::string_view text);

/// A whole text such as `-1.5`, `+.5e3`, `NaN` or `Infinity`, correctly rounded. No spaces.
std::optional<double> parse_real(std::string_view text);

/// The digits of `text` times ten to the power of `scale`; further digits round half away from zero.
std::optional<int64_t> parse_decimal(std::string_view text, unsigned scale);

/// The room that each `print_` function below needs. They return the end of what they wrote.
inline constexpr size_t max_number_chars = 32;

char* print_integer(char* output, int64_t number);

/// The fewest digits that read back exactly: `1.0`, `0.001`, `1.0E7`, `1.0E-4`, `NaN`, `-Infinity`.
char* print_double(char* output, double number);
char* print_float(char* output, float number);

/// 1250 with a scale of 2 is `12.50`. The scale is at most `max_decimal_scale`.
char* print_decimal(char* output, int64_t unscaled, unsigned scale);

std::string double_to_string(double number);

inline constexpr unsigned max_decimal_scale = 18;

constexpr int64_t power_of_ten(unsigned exponent) {
  int64_t power = 1;
  while (exponent-- > 0)
    power *= 10;
  return power;
}

} // namespace volley
