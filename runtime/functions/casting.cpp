#include "runtime/functions/casting.hpp"

#include "runtime/base/error.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/expressions/conversions.hpp"
#include "runtime/functions/json_conversions.hpp"
#include "runtime/functions/lift.hpp"
#include "runtime/functions/lists.hpp"
#include "runtime/json/json_text.hpp"
#include "runtime/text/base64.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/time/calendar.hpp"
#include "runtime/time/iso8601.hpp"

#include <cmath>

namespace volley {
namespace {

/// `convert(row)` gives the number for a row that is not NULL, or an optional one.
template <class Convert>
column to_numbers(const column& input, layout shape, Convert convert) {
  lifting::number_writer output{input.size(), shape};
  for (size_t row = 0; row < input.size(); ++row) {
    if (input.is_null(row))
      output.set_null();
    else
      lifting::write_result(output, convert(row));
    output.end_row();
  }
  return output.finish();
}

/// `write(output, row)` gives the text for a row that is not NULL.
template <class Write>
column to_texts(const column& input, Write write) {
  text_writer output{input.size()};
  for (size_t row = 0; row < input.size(); ++row) {
    if (input.is_null(row))
      output.set_null();
    else
      write(output, row);
    output.end_row();
  }
  return output.finish();
}

bool spells(std::string_view text, std::string_view lower_case_word) {
  return std::ranges::equal(text, lower_case_word,
                            [](char left, char right) { return (left | 0x20) == right; });
}

std::optional<int64_t> truncate(double real) {
  constexpr double limit = 0x1p63;
  if (real >= -limit && real < limit) [[likely]]
    return static_cast<int64_t>(real);
  if (!std::isnan(real))
    refuse_overflow(double_to_string(real));
  return std::nullopt;
}

std::optional<double> text_to_real(std::string_view text) {
  if (const auto real = parse_real(text))
    return real;
  return spells(text, "true")    ? std::optional{1.0}
         : spells(text, "false") ? std::optional{0.0}
                                 : std::nullopt;
}

/// Text is never an error, so a number that does not fit is NULL.
std::optional<int64_t> text_to_integer(std::string_view text) {
  if (const auto integer = parse_integer(text))
    return integer;
  const auto real = text_to_real(text);
  return real && std::abs(*real) < 0x1p63 ? truncate(*real) : std::nullopt;
}

column parse_texts(const column& input, const data_type& to, const time_zone& zone) {
  const text_rows texts{input};
  constexpr layout integers = layout::integers;
  if (to.is_integral())
    return to_numbers(input, integers, [&](size_t row) { return text_to_integer(texts[row]); });
  if (to.is_real()) {
    const column reals =
        to_numbers(input, layout::reals, [&](size_t row) { return text_to_real(texts[row]); });
    return cast_column(reals, type_kind::float64, to);
  }
  const column parsed = to_numbers(input, integers, [&](size_t row) -> std::optional<int64_t> {
    switch (to.kind()) {
    case type_kind::boolean:
      return spells(texts[row], "true") ? 1 : 0;
    case type_kind::decimal:
      return parse_decimal(texts[row], to.scale());
    case type_kind::time:
      return parse_time_of_day(texts[row]);
    default:
      return parse_iso_time(texts[row], zone);
    }
  });
  return to.kind() == type_kind::date ? cast_column(parsed, type_kind::timestamp, to, zone) : parsed;
}

char* print_scalar(char* output, const column& input, size_t row, const data_type& type,
                   const time_zone& zone) {
  const int64_t integer = input.integers()[row];
  switch (type.kind()) {
  case type_kind::boolean:
    return std::ranges::copy(std::string_view{integer != 0 ? "true" : "false"}, output).out;
  case type_kind::float32:
    return print_float(output, static_cast<float>(input.reals()[row]));
  case type_kind::float64:
    return print_double(output, input.reals()[row]);
  case type_kind::decimal:
    return print_decimal(output, integer, type.scale());
  case type_kind::date:
    return print_date(output, integer, zone);
  case type_kind::time:
    return print_time_of_day(output, integer);
  case type_kind::timestamp:
    return print_sql_time(output, integer, zone);
  default:
    return print_integer(output, integer);
  }
}

column print_scalars(const column& input, const data_type& from, const time_zone& zone) {
  return to_texts(input, [&](text_writer& output, size_t row) {
    output.commit(
        print_scalar(output.room(std::max(max_number_chars, max_time_chars)), input, row, from, zone));
  });
}

/// Between text, bytes and sketches. As text, a sketch is base64.
column recode(const column& input, const data_type& from, const data_type& to) {
  if (from.kind() != type_kind::text && to.kind() != type_kind::text)
    return input;
  if (to.kind() == type_kind::binary)
    return input;
  return to_texts(input, [&](text_writer& output, size_t row) {
    const std::string_view bytes = input.text(row);
    if (to.kind() == type_kind::text)
      output.append(from.kind() == type_kind::sketch ? to_base64(bytes) : as_valid_utf8(bytes));
    else if (const auto decoded = from_base64(bytes))
      output.append(*decoded);
    else
      throw query_error{error_category::invalid_input, "Text that stands for a sketch must be base64."};
  });
}

column numbers_to_reals(const column& input, const data_type& from, const data_type& to) {
  buffer<double> reals = from.is_real() ? buffer<double>{input.reals()} : vectors::to_reals(input.integers());
  if (from.scale() != 0)
    for (double& real : reals)
      real /= static_cast<double>(power_of_ten(from.scale()));
  if (to.kind() == type_kind::float32)
    for (double& real : reals)
      real = static_cast<float>(real);
  return column::of_reals(reals.share(), input.nulls());
}

/// To a decimal it rounds half away from zero; to an integer it cuts.
column rescale(const column& input, const data_type& from, const data_type& to) {
  const bool rounds = to.kind() == type_kind::decimal;
  if (from.is_real()) {
    const auto unit = static_cast<double>(power_of_ten(to.scale()));
    return to_numbers(input, layout::integers, [&, reals = input.reals()](size_t row) {
      return truncate(rounds ? std::round(reals[row] * unit) : reals[row]);
    });
  }
  if (from.scale() == to.scale())
    return input;
  const int64_t unit = power_of_ten(std::abs(from.scale() - to.scale()));
  return to_numbers(input, layout::integers, [&](size_t row) {
    int64_t number = input.integers()[row];
    if (from.scale() > to.scale())
      return (number / unit) + (rounds ? number % unit * 2 / unit : 0);
    if (__builtin_mul_overflow(number, unit, &number))
      refuse_overflow("A DECIMAL");
    return number;
  });
}

column convert_numbers(const column& input, const data_type& from, const data_type& to,
                       const time_zone& zone) {
  if (to.is_real())
    return numbers_to_reals(input, from, to);
  if (to.kind() == type_kind::boolean)
    return to_numbers(input, layout::integers, [&](size_t row) {
      return from.is_real() ? input.reals()[row] > 0 : input.integers()[row] > 0;
    });
  column integers = rescale(input, from, to);
  if (to.kind() != type_kind::date && to.kind() != type_kind::time)
    return integers;
  return to_numbers(integers, layout::integers, [&](size_t row) {
    const int64_t local = zone.to_local(integers.integers()[row]);
    const int64_t time_of_day = floor_modulo(local, millis_per_day);
    if (to.kind() == type_kind::time)
      return time_of_day;
    return zone.to_instant(local < INT64_MIN + time_of_day ? local : local - time_of_day);
  });
}

column cast_fields(const column& input, const data_type& from, const data_type& to, const time_zone& zone) {
  std::vector<column> fields;
  for (size_t member = 0; member < input.fields().size(); ++member)
    fields.push_back(
        cast_column(input.fields()[member], from.fields()[member].type, to.fields()[member].type, zone));
  return column::of_structs(std::move(fields), input.nulls());
}

class cast_kernel final : public kernel {
public:
  explicit cast_kernel(const expression& call) : from_{call.arguments()[0].type()}, to_{call.type()} {
    if (call.arguments().size() > 1)
      zone_ = time_zone::named(call.arguments()[1].constant().text());
  }

  size_t operands_needed() const override { return 1; }
  column run(operands arguments, size_t /*rows*/) override {
    return cast_column(arguments[0].values, from_, to_, zone_);
  }

private:
  data_type from_;
  data_type to_;
  time_zone zone_;
};

} // namespace

column cast_column(const column& input, const data_type& from, const data_type& to, const time_zone& zone) {
  if (is_stored_alike(from, to))
    return input;
  if (from.kind() == type_kind::null)
    return repeat_value(to, {}, input.size());
  if (from.kind() == type_kind::json)
    return from_json(input, to, zone);
  if (to.kind() == type_kind::json)
    return to_json(input, from);
  if (to.kind() == type_kind::list && from.kind() != type_kind::list)
    return as_lists_of_one(cast_column(input, from, to.element(), zone));
  if (to.kind() == type_kind::list)
    return column::of_lists(offsets_from_zero(input),
                            cast_column(used_elements(input), from.element(), to.element(), zone),
                            input.nulls());
  if (to.kind() == type_kind::structure)
    return cast_fields(input, from, to, zone);
  if (from.physical_layout() > layout::texts)
    return to_json(input, from);
  if (from.physical_layout() == layout::texts)
    return to.physical_layout() == layout::texts ? recode(input, from, to) : parse_texts(input, to, zone);
  return to.kind() == type_kind::text ? print_scalars(input, from, zone)
                                      : convert_numbers(input, from, to, zone);
}

void add_cast_function(function_registry& functions) {
  const auto refuse_call = [](call_site& /*site*/) -> expression {
    throw query_error{error_category::invalid_input, "CAST needs a type."}.hint(
        "Write it as CAST(x AS type).");
  };
  functions.add({.usage = "CAST(x AS type)",
                 .summary =
                     "Text that does not convert is NULL. Reals are cut toward zero. A number is true if it "
                     "is above 0. Times become text in the query's zone, and numbers as epoch milliseconds.",
                 .example = "CAST('10.9' AS BIGINT)",
                 .result = "10",
                 .name = op::cast},
                {refuse_call, make_kernel<cast_kernel>, function_cost::cheap});
}

} // namespace volley
