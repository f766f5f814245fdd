#include "runtime/expressions/expression.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/time/calendar.hpp"
#include "sql/parser/grammar.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

namespace volley::syntax {
namespace {

struct interval_field {
  std::string_view name;
  interval_unit unit;
  int64_t size;
  char separator = '\0'; ///< What parts it from the field before it. With none, it can only come first.
};

constexpr auto interval_fields = std::to_array<interval_field>({
    {"YEAR", interval_unit::months, 12},
    {"MONTH", interval_unit::months, 1, '-'},
    {"QUARTER", interval_unit::months, 3},
    {"WEEK", interval_unit::milliseconds, 7 * millis_per_day},
    {"DAY", interval_unit::milliseconds, millis_per_day},
    {"HOUR", interval_unit::milliseconds, millis_per_hour, ' '},
    {"MINUTE", interval_unit::milliseconds, millis_per_minute, ':'},
    {"SECOND", interval_unit::milliseconds, millis_per_second, ':'},
    {"MILLISECOND", interval_unit::milliseconds, 1},
});

/// The months or milliseconds that a text such as `1 02:03` spells in these fields.
std::optional<int64_t> interval_length(std::string_view text, std::span<const interval_field> fields) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+'))
    text.remove_prefix(1);
  int64_t length = 0;
  for (const interval_field& field : fields) {
    if (&field != &fields.front()) {
      if (field.separator == '\0' || !text.starts_with(field.separator))
        return std::nullopt;
      text.remove_prefix(1);
    }
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
    text.remove_prefix(digits.size());
    const bool has_fraction = field.name == "SECOND";
    std::optional<int64_t> part = has_fraction ? parse_decimal(digits, 3) : parse_integer(digits);
    if (!part || __builtin_mul_overflow(*part, has_fraction ? 1 : field.size, &*part) ||
        __builtin_add_overflow(length, *part, &length))
      return std::nullopt;
  }
  return text.empty() ? std::optional{negative ? -length : length} : std::nullopt;
}

struct named_kind {
  std::string_view name;
  type_kind kind;
};

constexpr auto sql_types = std::to_array<named_kind>(
    {{"BIGINT", type_kind::bigint},    {"INTEGER", type_kind::integer},     {"INT", type_kind::integer},
     {"SMALLINT", type_kind::integer}, {"TINYINT", type_kind::integer},     {"DOUBLE", type_kind::float64},
     {"REAL", type_kind::float64},     {"DECIMAL", type_kind::float64},     {"DEC", type_kind::float64},
     {"NUMERIC", type_kind::float64},  {"FLOAT", type_kind::float32},       {"VARCHAR", type_kind::text},
     {"CHAR", type_kind::text},        {"CHARACTER", type_kind::text},      {"TEXT", type_kind::text},
     {"BOOLEAN", type_kind::boolean},  {"TIMESTAMP", type_kind::timestamp}, {"DATE", type_kind::date},
     {"TIME", type_kind::time},        {"VARBINARY", type_kind::binary},    {"BINARY", type_kind::binary},
     {"JSON", type_kind::json}});

constexpr auto native_types = std::to_array<named_kind>({{"STRING", type_kind::text},
                                                         {"LONG", type_kind::bigint},
                                                         {"DOUBLE", type_kind::float64},
                                                         {"FLOAT", type_kind::float32},
                                                         {"COMPLEX<JSON>", type_kind::json}});

constexpr size_t deepest_array_type = 32;

} // namespace

expression parser::literal(value constant, data_type type, source_span span) {
  return {.span = span, .constant = std::move(constant), .type = std::move(type)};
}

std::optional<expression> parser::parse_literal() {
  const source_span start = peek().span;
  if (peek().kind == token_kind::number)
    return parse_number(start, false);
  if (peek(1).kind == token_kind::string && at_any({"N", "_UTF8", "_UTF16", "_LATIN1"}))
    take(); // All text is UTF-8.
  if (peek().kind == token_kind::string)
    return literal(take().text, type_kind::text, start);
  if (at_any({"TRUE", "FALSE"}))
    return literal(take().text == "TRUE" ? 1 : 0, type_kind::boolean, start);
  if (accept("NULL"))
    return literal({}, {}, start);
  if (at_interval())
    return parse_interval();
  if (!at_any({"DATE", "TIMESTAMP", "TIME"}) || peek(1).kind != token_kind::string)
    return std::nullopt;
  const data_type type = parse_element_type();
  expression made = literal(take().text, type, start);
  made.kind = form::time_text;
  made.span = span_from(start);
  return made;
}

expression parser::parse_number(source_span start, bool negative) {
  const std::string text = (negative ? "-" : "") + take().text;
  if (const std::optional<int64_t> integer = parse_integer(text))
    return literal(*integer, std::in_range<int32_t>(*integer) ? type_kind::integer : type_kind::bigint,
                   span_from(start));
  const std::optional<double> real = parse_real(text);
  if (!real || !std::isfinite(*real))
    throw query_error{error_category::invalid_input, "This number is too large."}
        .at(span_from(start))
        .hint("The largest DOUBLE is about 1.8e308.");
  return literal(*real, type_kind::float64, span_from(start));
}

// A column may be called `interval`, so `interval - 1` is a difference unless a unit follows.
bool parser::at_interval() const {
  if (!at("INTERVAL"))
    return false;
  if (at("(", 1) || at("?", 1) || at_name(1))
    return at_interval_field((at("(", 1) ? closing_parenthesis(1) : 1) + 1);
  const size_t length = at_any({"-", "+"}, 1) ? 2 : 1;
  return peek(length).kind == token_kind::string ||
         (peek(length).kind == token_kind::number && (length == 1 || at_name(length + 1)));
}

expression parser::parse_interval() {
  const source_span start = take().span;
  if (at_any({"(", "?"}) || at_name())
    return parse_computed_interval(start);
  const bool negative = !accept("+") && accept("-");
  const std::string& text = take().text;
  const size_t first = parse_interval_field();
  const size_t last = accept("TO") ? parse_interval_field() : first;
  const std::optional<int64_t> length =
      last < first ? std::nullopt
                   : interval_length(text, std::span{interval_fields}.subspan(first, last - first + 1));
  if (!length)
    throw query_error{error_category::invalid_input, "[{}] does not fit the units of this interval.", text}
        .at(span_from(start))
        .hint("Write it like INTERVAL '2' HOUR, INTERVAL '1 02:03' DAY TO MINUTE or INTERVAL '1-2' YEAR TO "
              "MONTH.");
  expression made = literal(negative ? -*length : *length, type_kind::bigint, span_from(start));
  made.interval = interval_fields.at(first).unit;
  return made;
}

expression parser::parse_computed_interval(source_span start) {
  const bool is_enclosed = accept("(");
  expression count = is_enclosed ? parse_expression() : parse_primary();
  if (is_enclosed)
    expect(")");
  const interval_field& field = interval_fields.at(parse_interval_field());
  expression made = apply(op::multiply, std::move(count), literal(field.size, type_kind::bigint, start));
  made.span = span_from(start);
  made.interval = field.unit;
  return made;
}

/// `(later - earlier) DAY` is an interval, and so counts milliseconds or months, whatever its unit.
expression parser::parse_time_difference(expression difference) {
  const interval_unit unit = interval_fields.at(parse_interval_field()).unit;
  if (accept("TO"))
    parse_interval_field();
  if (unit == interval_unit::months) {
    difference.text = "TIMESTAMPDIFF";
    difference.operands.push_back(literal("MONTH", type_kind::text, difference.span));
    std::ranges::reverse(difference.operands);
  }
  difference.interval = unit;
  return difference;
}

bool parser::at_interval_field(size_t ahead) const {
  return std::ranges::any_of(interval_fields,
                             [&](const interval_field& field) { return at(field.name, ahead); });
}

size_t parser::parse_interval_field() {
  std::string_view name = peek().text;
  if (name.ends_with('S'))
    name.remove_suffix(1);
  const auto* known = std::ranges::find(interval_fields, name, &interval_field::name);
  if (peek().kind != token_kind::word || known == interval_fields.end())
    fail("the unit of the interval: YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE or SECOND");
  take();
  parse_precision();
  return known - interval_fields.begin();
}

data_type parser::parse_type() {
  data_type type = parse_element_type();
  for (size_t depth = 0; depth < deepest_array_type && accept("ARRAY"); ++depth)
    type = data_type::list_of(std::move(type));
  return type;
}

data_type parser::parse_element_type() {
  if (accept("TYPE", "(")) {
    const source_span span = peek().span;
    const std::string name = take_string("a type's name in single quotes, such as 'COMPLEX<json>'");
    expect(")");
    return placing_errors(span, [&] { return parse_native_type(name); });
  }
  const auto* known = std::ranges::find(sql_types, peek().text, &named_kind::name);
  if (peek().kind != token_kind::word || known == sql_types.end())
    fail("a type, such as VARCHAR, BIGINT, DOUBLE or TIMESTAMP");
  take();
  if (known->kind == type_kind::float64)
    accept("PRECISION");
  else if (known->kind == type_kind::text)
    accept("VARYING");
  const uint8_t scale = parse_precision();
  if (is_drill_ && (known->name.starts_with("DEC") || known->name == "NUMERIC"))
    return data_type::decimal(scale);
  if (known->kind == type_kind::text && accept("CHARACTER", "SET"))
    take_name("the name of a character set");
  if (known->kind == type_kind::timestamp && accept("WITHOUT", "TIME"))
    expect("ZONE");
  return known->kind;
}

/// Takes `(precision)` or `(precision, scale)` if it is there, and gives the scale, up to what 64 bits allow.
uint8_t parser::parse_precision() {
  constexpr int64_t largest_scale = 18;
  if (!at("(") || peek(1).kind != token_kind::number)
    return 0;
  take();
  take();
  int64_t scale = 0;
  if (at(",") && peek(1).kind == token_kind::number) {
    take();
    scale = parse_integer(take().text).value_or(largest_scale);
  }
  expect(")");
  return static_cast<uint8_t>(std::min(scale, largest_scale));
}

} // namespace volley::syntax

namespace volley {

data_type parse_native_type(std::string_view name) {
  const auto inside = [&](std::string_view opening) {
    const bool matches = in_capitals(name.substr(0, opening.size())) == opening && name.ends_with('>');
    return matches ? name.substr(opening.size(), name.size() - opening.size() - 1) : std::string_view{};
  };
  const auto* known = std::ranges::find(syntax::native_types, in_capitals(name), &syntax::named_kind::name);
  if (known != syntax::native_types.end())
    return known->kind;
  const bool is_shallow = std::cmp_less_equal(std::ranges::count(name, '<'), syntax::deepest_array_type);
  if (const std::string_view element = inside("ARRAY<"); !element.empty() && is_shallow)
    return data_type::list_of(parse_native_type(element));
  if (const std::string_view sketch = inside("COMPLEX<"); !sketch.empty())
    return data_type::sketch(std::string{sketch});
  throw query_error{error_category::invalid_input, "There is no type [{}].", name}.hint(
      "The types are STRING, LONG, FLOAT, DOUBLE, ARRAY<STRING>, ARRAY<LONG>, ARRAY<DOUBLE> and "
      "COMPLEX<json>.");
}

} // namespace volley
