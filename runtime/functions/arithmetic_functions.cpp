#include "runtime/base/error.hpp"
#include "runtime/columns/gather.hpp"
#include "runtime/functions/comparison.hpp"
#include "runtime/functions/registry.hpp"
#include "runtime/kernels/integers.hpp"
#include "runtime/text/numbers.hpp"

#include <cmath>

namespace volley {
namespace {

using vectors::operation;

int64_t calculate_checked(operation applied, int64_t left, int64_t right) {
  int64_t result = 0;
  bool overflows = false;
  if (applied == operation::add)
    overflows = __builtin_add_overflow(left, right, &result);
  else if (applied == operation::subtract)
    overflows = __builtin_sub_overflow(left, right, &result);
  else if (applied == operation::multiply)
    overflows = __builtin_mul_overflow(left, right, &result);
  else if (right == 0)
    throw query_error{error_category::invalid_input, "Division by zero."}.hint(
        "SAFE_DIVIDE gives NULL instead.");
  else if (right == -1)
    overflows = applied == operation::divide && __builtin_sub_overflow(0, left, &result);
  else
    result = applied == operation::divide ? left / right : left % right;
  if (overflows) [[unlikely]]
    refuse_overflow(fmt::format("{} {} {}", left, "+-*/"[static_cast<size_t>(applied)], right));
  return result;
}

/// Rows that `nulls` marks cannot fail.
column calculate(operation applied, const operand& left, const operand& right, const null_flags& nulls,
                 size_t rows) {
  if (left.values.physical_layout() == layout::reals)
    return column::of_reals(
        vectors::calculate(applied, left.numbers<double>(), right.numbers<double>(), rows).share(), nulls);
  const auto lefts = left.numbers<int64_t>();
  const auto rights = right.numbers<int64_t>();
  if (auto results = vectors::calculate(applied, lefts, rights, rows))
    return column::of_integers(results->share(), nulls);
  buffer<int64_t> results{rows};
  for (size_t row = 0; row < rows; ++row)
    results[row] =
        !nulls.empty() && nulls[row] != 0 ? 0 : calculate_checked(applied, lefts[row], rights[row]);
  return column::of_integers(results.share(), nulls);
}

template <operation Applied>
column run_operation(operands arguments, size_t rows) {
  return calculate(Applied, arguments[0], arguments[1], any_null(arguments, rows), rows);
}

/// A time moves by milliseconds, and two times are that many apart.
std::optional<data_type> bind_time_arithmetic(call_site& site) {
  const bool left_is_time = site.type(0).is_temporal();
  const bool right_is_time = site.type(1).is_temporal();
  const bool adds = site.name() == op::add;
  if (!(adds ? left_is_time != right_is_time : left_is_time && site.name() == op::subtract))
    return std::nullopt;
  site.convert_all(type_kind::bigint);
  return left_is_time && right_is_time ? type_kind::bigint : type_kind::timestamp;
}

data_type unify_numbers(call_site& site) {
  site.expect_count(2);
  const data_type left = site.convert_to_number(0);
  const data_type right = site.convert_to_number(1);
  const bool has_decimal = left.kind() == type_kind::decimal || right.kind() == type_kind::decimal;
  const bool divides = site.name() == op::divide || site.name() == "SAFE_DIVIDE";
  if (!left.is_real() && !right.is_real() && !(has_decimal && divides)) {
    if (!has_decimal || site.name() != op::multiply)
      return site.unify_all();
    if (const unsigned scale = left.scale() + right.scale(); scale <= max_decimal_scale)
      return data_type::decimal(scale);
  }
  site.convert_all(type_kind::float64);
  return type_kind::float64;
}

expression bind_operation(call_site& site) {
  site.expect_count(2);
  const std::optional<data_type> time = bind_time_arithmetic(site);
  return site.finish(time ? *time : unify_numbers(site));
}

expression bind_whole_division(call_site& site) {
  site.expect_count(2);
  const expression quotient = site.call(op::divide, site.arguments());
  return make_cast(quotient, type_kind::bigint);
}

column safe_divide(operands arguments, size_t rows) {
  const operand& dividend = arguments[0];
  const operand& divisor = arguments[1];
  const bool is_real = dividend.values.physical_layout() == layout::reals;
  const operand zero =
      constant_operand(is_real ? expression::literal(0.0, type_kind::float64) : integer_literal(0));
  const operand one =
      constant_operand(is_real ? expression::literal(1.0, type_kind::float64) : integer_literal(1));
  const truths by_zero = compare_operands(vectors::relation::equal, divisor, zero, rows);
  buffer<uint8_t> undefined{rows};
  std::ranges::transform(by_zero, undefined.data(), [](truth answer) { return answer == truth::yes; });
  if (is_real)
    for (size_t row = 0; row < rows; ++row)
      undefined[row] &= dividend.numbers<double>()[row] != 0 ? 1 : 0;
  return calculate(operation::divide, dividend, {blend(by_zero, one, divisor)},
                   either_null(any_null(arguments, rows), undefined.share()), rows);
}

expression bind_sign_change(call_site& site) {
  site.expect_count(1);
  return site.finish(site.convert_to_number(0));
}

template <bool Absolute>
column change_sign(operands arguments, size_t rows) {
  const column& input = arguments[0].values;
  const std::span<const int64_t> bits = input.integers();
  buffer<int64_t> results{rows};
  if (input.physical_layout() == layout::reals) {
    std::ranges::transform(bits, results.data(),
                           [](int64_t real) { return Absolute ? real & INT64_MAX : real ^ INT64_MIN; });
    return column::of_reals(results.share().as<double>(), input.nulls());
  }
  if (kernels::find_extremes(bits).min == INT64_MIN)
    for (size_t row = 0; row < rows; ++row)
      if (bits[row] == INT64_MIN && !input.is_null(row))
        refuse_overflow(fmt::format("The opposite of {}", INT64_MIN));
  std::ranges::transform(bits, results.data(), [](int64_t number) {
    const auto flip = static_cast<uint64_t>(Absolute ? number >> 63 : -1);
    return static_cast<int64_t>((number ^ flip) - flip);
  });
  return column::of_integers(results.share(), input.nulls());
}

template <operation Applied>
implementation calculating() {
  return {bind_operation, make_kernel<plain_kernel<run_operation<Applied>>>, function_cost::cheap};
}

} // namespace

void add_arithmetic_functions(function_registry& functions) {
  constexpr function_cost cheap = function_cost::cheap;
  functions.start_family("Arithmetic");
  functions.add({.usage = "x + y",
                 .summary =
                     "Integers are 64-bit, and overflow is an error. Text is read as a DOUBLE. A number "
                     "added to a time is milliseconds.",
                 .example = "1 + 2.5",
                 .result = "3.5",
                 .name = op::add},
                calculating<operation::add>());
  functions.add({.usage = "x - y",
                 .summary = "Of two times, the milliseconds between them.",
                 .example = "3 - 5",
                 .result = "-2",
                 .name = op::subtract},
                calculating<operation::subtract>());
  functions.add(
      {.usage = "x * y", .summary = "The product.", .example = "6 * 7", .result = "42", .name = op::multiply},
      calculating<operation::multiply>());
  functions.add(
      {.usage = "x / y",
       .summary = "Integers are cut toward zero, and fail on a zero divisor. Reals give Infinity or NaN.",
       .example = "-7 / 2",
       .result = "-3",
       .name = op::divide},
      calculating<operation::divide>());
  functions.add(
      {.usage = "-x", .summary = "The opposite.", .example = "-(1 + 1)", .result = "-2", .name = op::negate},
      {bind_sign_change, make_kernel<plain_kernel<change_sign<false>>>, cheap});
  functions.add({"ABS(x)", "The absolute value.", "ABS(-27)", "27"},
                {bind_sign_change, make_kernel<plain_kernel<change_sign<true>>>, cheap});
  functions.add({"MOD(x, y)", "The remainder, with the sign of `x`.", "MOD(-7, 2)", "-1"},
                calculating<operation::remainder>());
  functions.add({"DIV(x, y)", "The quotient as a BIGINT, cut toward zero.", "DIV(7.5, 2)", "3"},
                {bind_whole_division});
  functions.add({"SAFE_DIVIDE(x, y)", "`x / y`, or NULL if `y` is zero. As in Druid, 0.0 / 0.0 is 0.",
                 "SAFE_DIVIDE(7, 0)", "NULL"},
                {bind_operation, make_kernel<plain_kernel<safe_divide>>, cheap});
}

} // namespace volley
