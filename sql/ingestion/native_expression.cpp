#include "sql/ingestion/native_expression.hpp"

#include "runtime/base/error.hpp"
#include "runtime/text/numbers.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace volley::native {
namespace {

struct binary_operator {
  std::string_view symbol;
  int strength;
  std::string_view sql; ///< With the operands as `{}`.
};

constexpr int logical = 1;
constexpr int comparing = 2;
constexpr int raising = 5;

/// Longer symbols come before those that they start with. As in Druid, `&&` and `||` bind alike.
constexpr auto binary_operators = std::to_array<binary_operator>({
    {"&&", logical, "({} AND {})"},
    {"||", logical, "({} OR {})"},
    {"==", comparing, "({} = {})"},
    {"!=", comparing, "({} <> {})"},
    {"<=", comparing, "({} <= {})"},
    {">=", comparing, "({} >= {})"},
    {"<", comparing, "({} < {})"},
    {">", comparing, "({} > {})"},
    {"+", 3, "({} + {})"},
    {"-", 3, "({} - {})"},
    {"*", 4, "({} * {})"},
    {"/", 4, "({} / {})"},
    {"%", 4, "MOD({}, {})"},
    {"^", raising, "POWER({}, {})"},
});

sql_term as_number(const sql_term& term) {
  const bool is_whole = term.type.physical_layout() == layout::integers;
  return converted(term, is_whole ? type_kind::bigint : type_kind::float64);
}

sql_term apply(const binary_operator& used, sql_term left, sql_term right) {
  const data_type common =
      used.strength == logical ? type_kind::boolean : common_type_of({left, right}, false);
  if (used.symbol == "+" && common.kind() == type_kind::text)
    return translate_call("concat", {left, right});
  left = converted(left, common);
  right = converted(right, common);
  if (used.strength <= comparing)
    return {fmt::format(fmt::runtime(used.sql), left.text, right.text), type_kind::boolean};
  left = as_number(left);
  const std::string text = fmt::format(fmt::runtime(used.sql), left.text, as_number(right).text);
  return converted({text, used.strength == raising ? type_kind::float64 : left.type}, left.type);
}

bool is_name_character(unsigned char character) {
  return std::isalnum(character) != 0 || character == '_' || character == '$';
}

class expression_parser {
public:
  expression_parser(std::string_view text, const field_reader& read_field)
      : whole_{text}, rest_{text}, read_field_{read_field} {}

  sql_term parse_all() {
    sql_term parsed = parse_binary(logical);
    if (!rest_.empty())
      fail("an operator");
    return parsed;
  }

private:
  char peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty() ? '\0' : rest_.front();
  }

  bool accept(std::string_view symbol) {
    const bool found = peek() != '\0' && rest_.starts_with(symbol);
    rest_.remove_prefix(found ? symbol.size() : 0);
    return found;
  }

  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  [[noreturn]] void fail(std::string_view expected) const {
    throw query_error{error_category::invalid_input, "Expected {} at character [{}] of the expression [{}].",
                      expected, whole_.size() - rest_.size() + 1, whole_};
  }

  sql_term parse_binary(int least_strength) {
    sql_term left = parse_unary();
    while (peek() != '\0') {
      const auto* const next = std::ranges::find_if(
          binary_operators, [&](const binary_operator& known) { return rest_.starts_with(known.symbol); });
      if (next == binary_operators.end() || next->strength < least_strength)
        break;
      take(next->symbol.size());
      left =
          apply(*next, std::move(left), parse_binary(next->strength + (next->strength == raising ? 0 : 1)));
    }
    return left;
  }

  sql_term parse_unary() {
    constexpr size_t max_operands = 1000; // It bounds the depth too.
    if (++operands_ > max_operands)
      throw query_error{error_category::invalid_input, "An expression has more than {} operands.",
                        max_operands};
    if (accept("!"))
      return {fmt::format("(NOT {})", converted(parse_unary(), type_kind::boolean).text), type_kind::boolean};
    if (!accept("-"))
      return parse_operand();
    const sql_term number = as_number(parse_unary());
    return {fmt::format("(- {})", number.text), number.type};
  }

  sql_term parse_operand() {
    const char first = peek();
    if (accept("(")) {
      sql_term inner = parse_binary(logical);
      if (!accept(")"))
        fail("[)]");
      return inner;
    }
    if (accept("["))
      return translate_call("array", parse_list("]"));
    if (first == '\'')
      return text_term(take_quoted());
    if (first == '"')
      return read_field_(take_quoted(), std::nullopt);
    if (std::isdigit(static_cast<unsigned char>(first)) != 0)
      return parse_number();
    const std::string name{take(std::ranges::find_if_not(rest_, is_name_character) - rest_.begin())};
    if (name.empty())
      fail("a value");
    if (accept("("))
      return translate_call(name, parse_list(")"));
    return name == "null" ? sql_term{} : read_field_(name, std::nullopt);
  }

  std::vector<sql_term> parse_list(std::string_view closing) {
    std::vector<sql_term> terms;
    while (!accept(closing)) {
      if (!terms.empty() && !accept(","))
        fail(fmt::format("[,] or [{}]", closing));
      terms.push_back(parse_binary(logical));
    }
    return terms;
  }

  sql_term parse_number() {
    size_t size = std::min(rest_.find_first_not_of("0123456789."), rest_.size());
    if (size < rest_.size() && (rest_[size] == 'e' || rest_[size] == 'E'))
      size = rest_.find_first_not_of("0123456789", size + 2);
    if (const auto integer = parse_integer(rest_.substr(0, size))) {
      take(size);
      return literal_term(*integer);
    }
    const auto real = parse_real(rest_.substr(0, size));
    if (!real)
      fail("a number");
    take(size);
    return literal_term(*real);
  }

  /// The escapes are JSON's and `\'`, so it is respelled as a JSON string.
  std::string take_quoted() {
    const std::string_view quote = take(1);
    std::string spelled = "\"";
    for (std::string_view next = take(1); next != quote; next = take(1)) {
      if (next.empty())
        fail("a closing quote");
      if (next == "\\" && !rest_.starts_with('\''))
        spelled.append(next).append(take(1));
      else if (next == "\\")
        spelled += take(1);
      else
        spelled += next == "\"" ? "\\\"" : next;
    }
    return json::parse(spelled + '"', "A string in an expression").text();
  }

  std::string_view whole_;
  std::string_view rest_;
  const field_reader& read_field_;
  size_t operands_ = 0;
};

} // namespace

data_type common_type_of(const std::vector<sql_term>& terms, bool prefers_text) {
  bool has_text = false;
  bool has_integer = false;
  bool has_real = false;
  for (const auto& [text, type] : terms) {
    if (type.kind() == type_kind::list)
      return type;
    has_real |= type.is_real();
    has_text |= type.physical_layout() == layout::texts || type.is_multi_value();
    has_integer |= type.physical_layout() == layout::integers && type != type_kind::null;
  }
  if ((!has_integer && !has_real) || (has_text && prefers_text))
    return type_kind::text;
  return has_real || has_text ? type_kind::float64 : type_kind::bigint;
}

sql_term translate_expression(std::string_view text, const field_reader& read_field) {
  return expression_parser{text, read_field}.parse_all();
}

} // namespace volley::native
