#include "runtime/functions/lift.hpp"
#include "runtime/text/numbers.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <numbers>

namespace volley {
namespace {

using real_function = double (*)(double);

expression bind_real_function(call_site& site) {
  site.expect_count(1);
  site.convert(0, type_kind::float64);
  return site.finish(type_kind::float64);
}

/// A NULL row holds some number, and no function of a real can fail on it.
template <real_function Function>
column map_reals(operands arguments, size_t rows) {
  buffer<double> results{rows};
  std::ranges::transform(arguments[0].values.reals(), results.data(),
                         [](double real) { return Function(real); });
  return column::of_reals(results.share(), arguments[0].values.nulls());
}

template <real_function Function>
implementation of_real(expression (*bind)(call_site&) = bind_real_function) {
  return {bind, make_kernel<plain_kernel<map_reals<Function>>>};
}

double cotangent(double angle) {
  return std::cos(angle) / std::sin(angle);
}

double degrees(double angle) {
  return angle * (180 / std::numbers::pi);
}

double radians(double angle) {
  return angle * (std::numbers::pi / 180);
}

double power(double base, double exponent) {
  return exponent == 2 ? base * base : std::pow(base, exponent);
}

double arc_tangent_of(double y, double x) {
  return std::atan2(y, x);
}

expression bind_whole_part(call_site& site) {
  site.expect_count(1);
  if (site.convert_to_number(0).is_integral())
    return site[0];
  return bind_real_function(site);
}

enum class rounding : bool { toward_zero, half_away };

int64_t round_integer(int64_t number, int64_t digits, rounding mode) {
  constexpr int64_t most_digits = 19;
  if (digits >= 0 || digits < -most_digits)
    return digits >= 0 ? number : 0;
  const __int128 unit = __int128{power_of_ten(-digits - 1)} * 10;
  const __int128 half = mode == rounding::half_away ? unit / 2 : 0;
  const __int128 rounded = (number + (number < 0 ? -half : half)) / unit * unit;
  if (rounded < INT64_MIN || rounded > INT64_MAX)
    refuse_overflow(fmt::format("Rounding {}", number));
  return static_cast<int64_t>(rounded);
}

/// Rounds the shortest digits that read back as the real, so 1.005 goes to 1.01 although it is a little less.
double round_digits(double real, int64_t digits, rounding mode) {
  std::array<char, max_number_chars> text{};
  char* const end = std::to_chars(text.begin(), text.end(), real, std::chars_format::scientific).ptr;
  char* const marker = std::find(text.data(), end, 'e');
  const int64_t exponent = *parse_integer({marker + 1, end});
  constexpr int64_t fraction_digits = 16;
  if (digits >= fraction_digits - exponent)
    return real;
  const int64_t significand = *parse_decimal({text.data(), marker}, fraction_digits);
  const int64_t rounded = round_integer(significand, digits + exponent - fraction_digits, mode);
  return *parse_real(fmt::format("{}e{}", rounded, exponent - fraction_digits));
}

double round_real(double real, int64_t digits, rounding mode) {
  constexpr int64_t beyond_any_double = 400;
  constexpr auto units = [] {
    std::array<double, max_decimal_scale + 1> powers{};
    for (unsigned exponent = 0; exponent < powers.size(); ++exponent)
      powers[exponent] = static_cast<double>(power_of_ten(exponent));
    return powers;
  }();
  if (!std::isfinite(real))
    return real;
  if (digits >= -std::ssize(units) + 1 && digits < std::ssize(units)) {
    const double unit = units[std::abs(digits)];
    const double magnitude = std::abs(real);
    const double scaled = digits >= 0 ? magnitude * unit : magnitude / unit;
    if (scaled < 1e14) {
      // The nearest place where the answer changes has few digits, so as a double it orders like the real's
      // own.
      const double shift = mode == rounding::half_away ? 0.5 : 0;
      const auto whole = static_cast<double>(static_cast<int64_t>(scaled + (0.5 - shift)));
      const double threshold = digits >= 0 ? (whole + shift) / unit : (whole + shift) * unit;
      const double count = whole + (2 * shift) - static_cast<double>(magnitude < threshold);
      return std::copysign(digits >= 0 ? count / unit : count * unit, real) + 0.0;
    }
  }
  return round_digits(real, std::clamp(digits, -beyond_any_double, beyond_any_double), mode);
}

expression bind_rounding(call_site& site) {
  site.expect_count(1, 2);
  const data_type number = site.convert_to_number(0);
  site.default_to(1, integer_literal(0));
  site.convert(1, type_kind::bigint);
  return site.finish(number.is_real() ? type_kind::float64 : number);
}

class rounding_kernel final : public kernel {
public:
  explicit rounding_kernel(const expression& call)
      : mode_{call.is_call("ROUND") ? rounding::half_away : rounding::toward_zero},
        scale_{call.type().scale()} {}

  column run(operands arguments, size_t rows) override {
    const null_flags nulls = any_null(arguments, rows);
    const auto digits = arguments[1].numbers<int64_t>();
    if (arguments[0].values.physical_layout() == layout::reals) {
      const auto reals = arguments[0].numbers<double>();
      buffer<double> results{rows};
      for (size_t row = 0; row < rows; ++row)
        results[row] = round_real(reals[row], digits[row], mode_);
      return column::of_reals(results.share(), nulls);
    }
    const auto integers = arguments[0].numbers<int64_t>();
    buffer<int64_t> results{rows, 0};
    for (size_t row = 0; row < rows; ++row)
      if (nulls.empty() || nulls[row] == 0)
        results[row] =
            round_integer(integers[row], std::max<int64_t>(digits[row], INT32_MIN) - scale_, mode_);
    return column::of_integers(results.share(), nulls);
  }

private:
  rounding mode_;
  int64_t scale_;
};

template <size_t Count>
expression bind_bitwise(call_site& site) {
  site.expect_count(Count);
  site.convert_all(type_kind::bigint);
  return site.finish(type_kind::bigint);
}

template <int64_t (*Combine)(int64_t, int64_t)>
column combine_bits(operands arguments, size_t rows) {
  const column left = arguments[0].expanded(rows);
  const operand& right = arguments.back();
  buffer<int64_t> results{rows};
  if (right.constant)
    std::ranges::transform(
        left.integers(), results.data(),
        [bits = right.values.integers()[0]](int64_t number) { return Combine(number, bits); });
  else
    std::transform(left.integers().begin(), left.integers().end(), right.values.integers().begin(),
                   results.data(), [](int64_t number, int64_t bits) { return Combine(number, bits); });
  return column::of_integers(results.share(), any_null(arguments, rows));
}

template <int64_t (*Combine)(int64_t, int64_t), size_t Count = 2>
implementation bitwise() {
  return {bind_bitwise<Count>, make_kernel<plain_kernel<combine_bits<Combine>>>, function_cost::cheap};
}

int64_t both_bits(int64_t left, int64_t right) {
  return left & right;
}
int64_t either_bits(int64_t left, int64_t right) {
  return left | right;
}
int64_t differing_bits(int64_t left, int64_t right) {
  return left ^ right;
}
int64_t opposite_bits(int64_t bits, int64_t /*same*/) {
  return ~bits;
}
int64_t shift_left(int64_t bits, int64_t count) {
  return bits << (count & 63);
}
int64_t shift_right(int64_t bits, int64_t count) {
  return bits >> (count & 63);
}

int64_t bits_of_real(double real) {
  return __builtin_bit_cast(int64_t, std::isnan(real) ? std::numeric_limits<double>::quiet_NaN() : real);
}

double real_of_bits(int64_t bits) {
  return __builtin_bit_cast(double, bits);
}

expression bind_pi(call_site& site) {
  site.expect_count(0);
  return expression::literal(std::numbers::pi, type_kind::float64);
}

void add_bitwise_functions(function_registry& functions) {
  functions.start_family("Bits");
  functions.add({"BITWISE_AND(x, y)", "The bits that both have.", "BITWISE_AND(12, 10)", "8"},
                bitwise<both_bits>());
  functions.add({"BITWISE_OR(x, y)", "The bits that either has.", "BITWISE_OR(12, 10)", "14"},
                bitwise<either_bits>());
  functions.add({"BITWISE_XOR(x, y)", "The bits that just one has.", "BITWISE_XOR(12, 10)", "6"},
                bitwise<differing_bits>());
  functions.add({"BITWISE_COMPLEMENT(x)", "Every bit flipped.", "BITWISE_COMPLEMENT(0)", "-1"},
                bitwise<opposite_bits, 1>());
  functions.add({"BITWISE_SHIFT_LEFT(x, count)", "Shifts by `count` modulo 64. Bits that fall off are lost.",
                 "BITWISE_SHIFT_LEFT(3, 4)", "48"},
                bitwise<shift_left>());
  functions.add({"BITWISE_SHIFT_RIGHT(x, count)", "Shifts by `count` modulo 64, keeping the sign.",
                 "BITWISE_SHIFT_RIGHT(-16, 2)", "-4"},
                bitwise<shift_right>());
  functions.add({"BITWISE_CONVERT_DOUBLE_TO_LONG_BITS(x)", "The IEEE 754 bits of a DOUBLE.",
                 "BITWISE_CONVERT_DOUBLE_TO_LONG_BITS(2)", "4611686018427387904"},
                lift<bits_of_real>());
  functions.add({"BITWISE_CONVERT_LONG_BITS_TO_DOUBLE(bits)", "The DOUBLE that has these bits.",
                 "BITWISE_CONVERT_LONG_BITS_TO_DOUBLE(4611686018427387904)", "2.0"},
                lift<real_of_bits>());
}

} // namespace

void add_numeric_functions(function_registry& functions) {
  functions.start_family("Numbers");
  functions.add({"PI", "The constant, with no parentheses.", "PI", "3.141592653589793"}, {bind_pi});
  functions.add({"FLOOR(x)", "The greatest whole number that is not above it.", "FLOOR(-1.5)", "-2.0"},
                of_real<::floor>(bind_whole_part));
  functions.add({"CEIL(x)", "The least whole number that is not below it.", "CEIL(1.2)", "2.0", "CEILING"},
                of_real<::ceil>(bind_whole_part));
  functions.add({"ROUND(x[, digits])",
                 "Rounds halves away from zero, keeping the type. `digits` may be negative.",
                 "ROUND(1.005, 2)", "1.01"},
                {bind_rounding, make_kernel<rounding_kernel>});
  functions.add({"TRUNCATE(x[, digits])", "Drops the later digits.", "TRUNCATE(1789, -2)", "1700", "TRUNC"},
                {bind_rounding, make_kernel<rounding_kernel>});
  functions.add({"POWER(x, y)", "`x` to the power of `y`.", "POWER(2, 10)", "1024.0", "POW"}, lift<power>());
  functions.add({"SQRT(x)", "The square root.", "SQRT(6.25)", "2.5"}, of_real<::sqrt>());
  functions.add({"EXP(x)", "*e* to the power of `x`.", "EXP(0)", "1.0"}, of_real<::exp>());
  functions.add({"LN(x)", "The natural logarithm.", "LN(1)", "0.0"}, of_real<::log>());
  functions.add({"LOG10(x)", "The logarithm to base 10.", "LOG10(1000)", "3.0"}, of_real<::log10>());
  functions.add({"SIN(angle)", "The sine. Angles are in radians.", "SIN(PI / 2)", "1.0"}, of_real<::sin>());
  functions.add({"COS(angle)", "The cosine.", "COS(PI)", "-1.0"}, of_real<::cos>());
  functions.add({"TAN(angle)", "The tangent.", "TAN(0)", "0.0"}, of_real<::tan>());
  functions.add({"COT(angle)", "The cotangent.", "ROUND(COT(PI / 4), 6)", "1.0"}, of_real<cotangent>());
  functions.add({"ASIN(x)", "The angle that has this sine.", "DEGREES(ASIN(1))", "90.0"}, of_real<::asin>());
  functions.add({"ACOS(x)", "The angle that has this cosine.", "ACOS(1)", "0.0"}, of_real<::acos>());
  functions.add({"ATAN(x)", "The angle that has this tangent.", "DEGREES(ATAN(1))", "45.0"},
                of_real<::atan>());
  functions.add({"ATAN2(y, x)", "The angle of the point (`x`, `y`).", "DEGREES(ATAN2(1, -1))", "135.0"},
                lift<arc_tangent_of>());
  functions.add({"DEGREES(angle)", "Radians as degrees.", "DEGREES(PI)", "180.0"}, of_real<degrees>());
  functions.add({"RADIANS(angle)", "Degrees as radians.", "RADIANS(180)", "3.141592653589793"},
                of_real<radians>());
  add_bitwise_functions(functions);
}

} // namespace volley
