#include "runtime/formats/type_evidence.hpp"

#include "runtime/formats/field_conversion.hpp"
#include "runtime/formats/input_description.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/text/text_limits.hpp"

#include <cmath>

namespace volley {
namespace {

using kind = type_evidence::kind;

constexpr size_t group_digits = 3;
constexpr size_t digits_of_a_double = 17;
constexpr int64_t max_exact_in_double = int64_t{1} << 53U;
constexpr value_kinds scalar_kinds =
    kind::boolean | kind::number | kind::special_real | kind::timestamp | kind::text;

constexpr value_kinds when(bool condition, value_kinds kinds) {
  return condition ? kinds : 0;
}

bool is_digit(char character) {
  return character >= '0' && character <= '9';
}

value_kinds kind_of_integer(int64_t integer) {
  return kind::number |
         when(integer > max_exact_in_double || integer < -max_exact_in_double, kind::wide_integer);
}

/// Without the zeros at both ends.
std::string significant_digits(std::string_view number) {
  std::string digits;
  std::ranges::copy_if(number.substr(0, number.find_first_of("eE")), std::back_inserter(digits), is_digit);
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

/// More digits than a double keeps are fine if they only spell one out, as `%.18e` does.
bool fits_double(std::string_view number) {
  const auto real = parse_real(number);
  const std::string digits = significant_digits(number);
  if (!real || (!digits.empty() && !std::isnormal(*real)))
    return false;
  return digits.size() <= digits_of_a_double ||
         (digits.size() <= 3 * digits_of_a_double &&
          significant_digits(fmt::format("{:.{}e}", *real, digits.size() - 1)) == digits);
}

/// None if the text is no number with that mark, or would not survive as one.
value_kinds kind_of_number(std::string_view text, decimal_mark mark) {
  const std::string plain = as_plain_number(text, mark).value_or("");
  const std::string_view magnitude = std::string_view{plain}.substr(plain.starts_with('-') ? 1 : 0);
  if (magnitude.empty() || !(is_digit(magnitude.front()) || magnitude.front() == '.') ||
      (magnitude.size() > 1 && has_leading_zero(magnitude)) || text.ends_with(','))
    return 0;
  if (std::ranges::all_of(magnitude, is_digit)) {
    const std::optional<int64_t> integer = parse_integer(plain);
    return integer ? kind_of_integer(*integer) : 0;
  }
  return when(fits_double(plain),
              kind::number | (mark == decimal_mark::point ? kind::point_fraction : kind::comma_fraction));
}

value_kinds kind_of_number(std::string_view text) {
  const value_kinds with_point = kind_of_number(text, decimal_mark::point);
  const value_kinds with_comma = kind_of_number(text, decimal_mark::comma);
  if (with_point == 0 || with_comma == 0)
    return with_point | with_comma | when(with_point != 0, kind::needs_point) |
           when(with_point != 0 && as_plain_number(text, decimal_mark::point) != text, kind::local_spelling) |
           when(with_comma != 0, kind::needs_comma);
  if (text.find(',') != std::string_view::npos)
    return with_point | with_comma | kind::lone_comma;
  return with_point | with_comma |
         when(as_plain_number(text, decimal_mark::point) != text, kind::local_spelling);
}

/// Timestamps keep only milliseconds.
bool is_exact_timestamp(std::string_view text) {
  constexpr size_t fraction_start = std::string_view{"yyyy-mm-ddThh:mm:ss."}.size();
  constexpr size_t millis_end = fraction_start + 3;
  if (!read_dated_time(text))
    return false;
  if (text.size() <= millis_end || !std::ranges::all_of(text.substr(fraction_start, 3), is_digit))
    return true;
  const size_t after_zeros = text.find_first_not_of('0', millis_end);
  return after_zeros == std::string_view::npos || !is_digit(text[after_zeros]);
}

value_kinds kind_of_local_time(std::string_view text) {
  const auto reads_as = [text](date_order order) {
    const std::optional<iso_spelling> respelled = as_iso_time(text, order);
    return respelled && is_exact_timestamp(respelled->text());
  };
  if (reads_as(date_order::unknown))
    return kind::timestamp;
  const bool day_first = reads_as(date_order::day_first);
  const bool month_first = reads_as(date_order::month_first);
  return when(day_first || month_first, kind::timestamp | kind::needs_order |
                                            when(!month_first, kind::needs_day_first) |
                                            when(!day_first, kind::needs_month_first));
}

value_kinds kind_of_any(std::string_view field) {
  const std::string_view text = without_spaces(field);
  if (text.empty())
    return 0;
  if (is_exact_timestamp(text))
    return kind::timestamp;
  if (read_boolean(text))
    return kind::boolean;
  if (const value_kinds kinds = kind_of_local_time(text); kinds != 0)
    return kinds;
  if (const value_kinds kinds = kind_of_number(text); kinds != 0)
    return kinds;
  if (is_missing_mark(text))
    return kind::missing_mark;
  if (const std::optional<std::string> narrow = without_full_width(text))
    if (const value_kinds kinds = kind_of_any(*narrow); (kinds & (kind::number | kind::timestamp)) != 0)
      return kinds;
  return read_special_real(text) ? kind::special_real : kind::text;
}

bool is_amount(std::string text) {
  for (const std::string_view unit : {"$", "€", "£", "¥", "%"})
    if (const size_t position = text.find(unit); position != std::string::npos)
      return kind_of_number(without_spaces(text.erase(position, unit.size()))) != 0;
  return false;
}

/// Whether padded text is such as `0.8444218515250481` or `1.25e-07`, surely fits a double, and cannot be
/// read with a decimal comma.
bool is_long_fraction(std::string_view magnitude) {
  const size_t whole = short_number::leading_digits(magnitude);
  if (whole == 0 || !magnitude.substr(whole).starts_with('.'))
    return false;
  const std::string_view fraction = magnitude.substr(whole + 1);
  const size_t places = short_number::leading_digits(fraction);
  const size_t zeros = magnitude.front() == '0' ? 1 + std::min(fraction.find_first_not_of('0'), places) : 0;
  if (places == 0 || places > 2 * digits_of_a_double || (places == group_digits && whole <= group_digits) ||
      whole + places - zeros > digits_of_a_double)
    return false;
  const std::string_view exponent = fraction.substr(places);
  return exponent.empty() ||
         (exponent.size() == 4 && (exponent[0] == 'e' || exponent[0] == 'E') &&
          (exponent[1] == '-' || exponent[1] == '+') && is_digit(exponent[2]) && is_digit(exponent[3]));
}

/// Whether the one mark in a short number could also part groups of digits, as in `1.234`.
bool may_be_grouped(std::string_view magnitude, char mark) {
  return magnitude.size() > group_digits + 1 && magnitude.size() <= (2 * group_digits) + 1 &&
         magnitude[magnitude.size() - group_digits - 1] == mark && magnitude.front() != '0';
}

/// `magnitude` is the field without its minus, and is neither a short integer nor a short fraction.
value_kinds kind_of_longer_field(std::string_view field, std::string_view magnitude) {
  if (has_leading_zero(magnitude))
    return kind_of_any(field);
  if (is_long_fraction(magnitude))
    return kind::number | kind::point_fraction | kind::needs_point;
  if (short_number::decimal<','>(magnitude) && magnitude.back() != ',')
    return kind::number | kind::comma_fraction |
           (may_be_grouped(magnitude, ',') ? kind::lone_comma : kind::needs_comma);
  if (short_number::leading_digits(magnitude) == magnitude.size())
    if (const std::optional<int64_t> integer = parse_integer(field))
      return kind_of_integer(*integer);
  return kind_of_any(field);
}

/// Gives what `kind_of_any` would, but quickly for the usual numbers.
[[gnu::always_inline]] inline value_kinds kind_of_field(std::string_view field) {
  const size_t sign_bytes = field.size() > 1 && field.front() == '-' ? 1 : 0;
  const std::string_view magnitude{field.data() + sign_bytes, field.size() - sign_bytes};
  if (const auto integer = short_number::digits(magnitude))
    return has_leading_zero(magnitude) ? kind::text : kind_of_integer(*integer);
  if (!short_number::decimal<'.'>(magnitude))
    return field.empty() ? 0 : kind_of_longer_field(field, magnitude);
  return has_leading_zero(magnitude)
             ? kind::text
             : kind::number | kind::point_fraction | when(!may_be_grouped(magnitude, '.'), kind::needs_point);
}

/// From 20,000 up to 60,000.
bool may_be_day_count(std::string_view number) {
  constexpr size_t day_digits = 5;
  return short_number::leading_digits(number) == day_digits && number.front() >= '2' && number.front() < '6';
}

/// As in `12/31/24`.
bool has_short_year(std::string_view text) {
  const size_t end = std::min(text.find(' '), text.size());
  return end > 3 && is_digit(text[end - 1]) && is_digit(text[end - 2]) && !is_digit(text[end - 3]) &&
         kind_of_local_time(std::string{text}.insert(end - 2, "20")) != 0;
}

} // namespace

value_kinds type_evidence::kind_of(std::string_view field) {
  return kind_of_field(field);
}

void type_evidence::add_json_string(std::string_view field) {
  const value_kinds time_kinds = is_exact_timestamp(field) ? timestamp : kind_of_local_time(field);
  const value_kinds kinds = time_kinds != 0 ? time_kinds : text;
  if ((kinds & ~kinds_) != 0)
    keep_example(field, kinds);
  kinds_ |= kinds;
}

void type_evidence::add_fields(std::span<const std::string_view> fields) {
  for (size_t row = 0; row < fields.size() && !is_settled(); ++row) {
    const value_kinds kinds = kind_of_field(fields[row]);
    if (fields_tallied_ < tallied_fields && kinds != 0) {
      ++fields_tallied_;
      texts_tallied_ += kinds == text ? 1 : 0;
      days_tallied_ += may_be_day_count(fields[row]) ? 1 : 0;
    }
    if ((kinds & ~kinds_) != 0) [[unlikely]]
      keep_example(fields[row], kinds);
    kinds_ |= kinds;
  }
}

void type_evidence::keep_example(std::string_view field, value_kinds kinds) {
  if (!has(text) && (kinds & (text | needs_comma | lone_comma | needs_order)) != 0)
    example_ = quotable_part(field);
}

void type_evidence::merge(const type_evidence& other) {
  if (example_.empty() || (other.has(text) && !has(text)))
    example_ = other.example_;
  kinds_ |= other.kinds_;
  fields_tallied_ += other.fields_tallied_;
  texts_tallied_ += other.texts_tallied_;
  days_tallied_ += other.days_tallied_;
}

bool type_evidence::holds_only(value_kinds kinds) const {
  return has(kinds) && !has(scalar_kinds & ~kinds);
}

notation type_evidence::needed_notation() const {
  notation needed;
  if (holds_only(number | special_real) && has(needs_point) != has(needs_comma))
    needed.decimals = has(needs_point) ? decimal_mark::point : decimal_mark::comma;
  if (holds_only(timestamp) && has(needs_day_first) != has(needs_month_first))
    needed.dates = has(needs_day_first) ? date_order::day_first : date_order::month_first;
  return needed;
}

type_kind type_evidence::scalar_kind(const notation& used) const {
  const bool has_commas = used.decimals == decimal_mark::comma;
  if (!used.is_local && (has(missing_mark) || (!has_commas && has(local_spelling | lone_comma))))
    return type_kind::text;
  if (holds_only(boolean))
    return type_kind::boolean;
  if (holds_only(timestamp)) {
    const value_kinds misfits = used.dates == date_order::day_first     ? needs_month_first
                                : used.dates == date_order::month_first ? needs_day_first
                                                                        : needs_order;
    return has(misfits) ? type_kind::text : type_kind::timestamp;
  }
  // Without any number, Nan may be a name.
  if (!has(number) || !holds_only(number | special_real) || has(has_commas ? needs_point : needs_comma) ||
      (used.decimals == decimal_mark::unknown && has(lone_comma)))
    return type_kind::text;
  if (!has(special_real | (has_commas ? comma_fraction : point_fraction)))
    return type_kind::bigint;
  return has(wide_integer) ? type_kind::text : type_kind::float64;
}

data_type type_evidence::type(const notation& used) const {
  if (has(nested))
    return type_kind::json;
  const type_kind scalar = scalar_kind(used);
  if (!has(list))
    return scalar;
  if (has(text))
    return data_type::multi_value();
  return has(single) ? data_type{type_kind::json} : data_type::list_of(scalar);
}

bool type_evidence::is_unclear() const {
  return holds_only(timestamp) || holds_only(number | special_real) || is_amount(example_) ||
         has_short_year(example_);
}

std::string type_evidence::explain(const notation& used) const {
  if (type(used) != type_kind::text || example_.empty())
    return {};
  if (is_amount(example_))
    return fmt::format("it holds the unit in [{}]", example_);
  if (has_short_year(example_))
    return fmt::format("the century in [{}] is unclear; --time-format or TIME_PARSE can read it", example_);
  if (2 * texts_tallied_ > fields_tallied_)
    return {};
  if (holds_only(timestamp))
    return fmt::format("the order of day and month in [{}] is unclear; --date-order says dmy or mdy",
                       example_);
  if (holds_only(number | special_real))
    return fmt::format("the comma in [{}] is unclear; --decimal-mark says . or ,", example_);
  return has(number | timestamp) ? fmt::format("it holds [{}]", example_) : "";
}

} // namespace volley
