#include "runtime/formats/table_survey.hpp"

#include "runtime/formats/field_conversion.hpp"
#include "runtime/text/numbers.hpp"

#include <cmath>

namespace volley {
namespace {

using kind = type_evidence::kind;

constexpr int64_t max_exact_in_double = int64_t{1} << 53U;
constexpr size_t max_inferred_columns = 2000;

bool is_digit(char character) {
  return character >= '0' && character <= '9';
}

/// Such as a postal code, which a number would not keep.
bool has_leading_zero(std::string_view digits) {
  return digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]);
}

uint16_t kind_of_integer(int64_t magnitude) {
  return magnitude > max_exact_in_double ? kind::wide_integer : kind::integer;
}

size_t significant_digits(std::string_view number) {
  number = number.substr(0, number.find_first_of("eE"));
  const size_t first = number.find_first_of("123456789");
  if (first == std::string_view::npos)
    return 0;
  return std::ranges::count_if(number.substr(first, number.find_last_of("123456789") + 1 - first), is_digit);
}

bool fits_double(std::string_view number) {
  constexpr size_t digits_of_a_double = 17;
  const auto real = parse_real(number);
  const size_t digits = significant_digits(number);
  return real && digits <= digits_of_a_double && (digits == 0 || std::isnormal(*real));
}

uint16_t kind_of_comma_number(std::string_view number, size_t comma) {
  constexpr size_t group_digits = 3;
  std::string with_point{number};
  with_point[comma] = '.';
  if (comma + 1 == number.size() || !fits_double(with_point))
    return kind::text;
  const bool may_be_thousands =
      comma <= group_digits && number.front() != '0' && number.size() - comma - 1 == group_digits;
  return may_be_thousands ? kind::comma_number : kind::comma_real;
}

/// `number` starts with a digit or a point, and `signed_number` is the same with its sign.
uint16_t kind_of_number(std::string_view number, std::string_view signed_number) {
  if (has_leading_zero(number))
    return kind::text;
  if (std::ranges::all_of(number, is_digit)) {
    if (!parse_integer(signed_number))
      return kind::text;
    return kind_of_integer(parse_integer(number).value_or(INT64_MAX));
  }
  if (const size_t comma = number.find(','); comma != std::string_view::npos)
    return kind_of_comma_number(number, comma);
  return fits_double(number) ? kind::real : kind::text;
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

uint16_t kind_of_any(std::string_view field) {
  const std::string_view text = without_spaces(field);
  if (text.empty())
    return 0;
  if (is_exact_timestamp(text))
    return kind::timestamp;
  const std::string_view number = text.substr(text.starts_with('-') ? 1 : 0);
  if (!number.empty() && (is_digit(number.front()) || number.front() == '.'))
    return kind_of_number(number, text);
  if (read_boolean(text))
    return kind::boolean;
  return read_special_real(text) ? kind::special_real : kind::text;
}

inline uint16_t kind_of_field(std::string_view field) {
  if (const auto integer = short_number::digits(field))
    return has_leading_zero(field) ? uint16_t{kind::text} : kind_of_integer(*integer);
  if (short_number::decimal(field))
    return has_leading_zero(field) ? kind::text : kind::real;
  return kind_of_any(field);
}

} // namespace

uint16_t type_evidence::kind_of(std::string_view field) {
  return kind_of_field(field);
}

uint16_t type_evidence::kind_of_json_string(std::string_view field) {
  return is_exact_timestamp(field) ? timestamp : text;
}

void type_evidence::add_fields(std::span<const std::string_view> fields) {
  uint16_t kinds = kinds_;
  for (size_t row = 0; row < fields.size() && (kinds & text) == 0; ++row)
    kinds |= kind_of_field(fields[row]);
  kinds_ = kinds;
}

bool type_evidence::needs_decimal_commas() const {
  return has(comma_real) && scalar_kind(true) == type_kind::float64;
}

type_kind type_evidence::scalar_kind(bool has_decimal_commas) const {
  const unsigned scalars = kinds_ & ~unsigned{single | list | nested};
  const unsigned reals = has_decimal_commas ? comma_real | comma_number : real;
  const auto all_among = [scalars](unsigned kinds) { return scalars != 0 && (scalars & ~kinds) == 0; };
  if (all_among(boolean))
    return type_kind::boolean;
  if (all_among(timestamp))
    return type_kind::timestamp;
  if (all_among(integer | wide_integer))
    return type_kind::bigint;
  if (all_among(integer | reals | special_real) && !all_among(special_real)) // Nan may be a name.
    return type_kind::float64;
  return type_kind::text;
}

data_type type_evidence::type(bool has_decimal_commas) const {
  if (has(nested))
    return type_kind::json;
  const type_kind scalar = scalar_kind(has_decimal_commas);
  if (!has(list))
    return scalar;
  if (has(text))
    return data_type::multi_value();
  return has(single) ? data_type{type_kind::json} : data_type::list_of(scalar);
}

type_evidence& table_survey::column(const std::string& name, const text_block& block, size_t position) {
  return column_at(name, {block.file, block.offset, position});
}

type_evidence& table_survey::column_at(const std::string& name, const place& seen) {
  entry& found = entries_.try_emplace(name, entry{.first_seen = seen}).first->second;
  if (entries_.size() > max_inferred_columns)
    throw unreadable_input(std::get<0>(seen)->path, "",
                           fmt::format("It has more than {} columns.", max_inferred_columns))
        .hint("Name the ones that you need with EXTERN and EXTEND.");
  found.first_seen = std::min(found.first_seen, seen);
  return found.evidence;
}

void table_survey::merge(const table_survey& other) {
  for (const auto& [name, found] : other.entries_)
    column_at(name, found.first_seen).merge(found.evidence);
  rows_ += other.rows_;
}

std::vector<std::pair<std::string, type_evidence>> table_survey::columns() const {
  std::multimap<place, std::pair<std::string, type_evidence>> by_place;
  for (const auto& [name, found] : entries_)
    by_place.emplace(found.first_seen, std::pair{name, found.evidence});
  std::vector<std::pair<std::string, type_evidence>> ordered;
  for (auto& [seen, named] : by_place)
    ordered.push_back(std::move(named));
  return ordered;
}

} // namespace volley
