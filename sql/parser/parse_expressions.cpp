#include "runtime/expressions/expression.hpp"
#include "sql/parser/grammar.hpp"

#include <algorithm>
#include <array>

namespace volley::syntax {
namespace {

using operator_pair = std::pair<std::string_view, std::string_view>;

/// Each comparison with the one that is true exactly when it is false.
constexpr std::array opposites{operator_pair{op::equal, op::not_equal},
                               operator_pair{op::less, op::greater_or_equal},
                               operator_pair{op::greater, op::less_or_equal}};

std::string opposite_of(std::string_view comparison) {
  const auto* pair = std::ranges::find_if(opposites, [&](const operator_pair& both) {
    return both.first == comparison || both.second == comparison;
  });
  return std::string{pair->first == comparison ? pair->second : pair->first};
}

precedence tighter_than(precedence level) {
  return static_cast<precedence>(static_cast<uint8_t>(level) + 1);
}

/// `tallest_inside` counts what is no operand too: the expressions of subqueries, filters and windows.
void measure(expression& made, uint16_t tallest_inside) {
  made.height = static_cast<uint16_t>(tallest_inside + 1);
  for (const expression& operand : made.operands)
    made.height = std::max(made.height, static_cast<uint16_t>(operand.height + 1));
  if (made.height > deepest_nesting)
    throw query_error{error_category::invalid_input, "The expression is nested too deeply."}
        .at(made.span)
        .hint("The limit is {} levels. Chains of AND or OR, and IN lists, may have any length.",
              deepest_nesting);
}

/// The unit of `left <function> right`, if that is an interval itself.
interval_unit unit_of_result(std::string_view function, const expression& left, const expression& right) {
  if (function == op::add || function == op::subtract)
    return left.interval == right.interval ? left.interval : interval_unit::none;
  if (right.interval == interval_unit::none && (function == op::multiply || function == op::divide))
    return left.interval;
  return function == op::multiply && left.interval == interval_unit::none ? right.interval
                                                                          : interval_unit::none;
}

/// The unit of a CASE or a COALESCE, if all its results but NULL are intervals of one unit.
interval_unit unit_of_choice(const expression& choice) {
  const std::vector<expression>& operands = choice.operands;
  const bool is_case = choice.kind == form::simple_case || choice.text == op::choose;
  const size_t first = (is_case ? 1 : 0) + (choice.kind == form::simple_case ? 1 : 0);
  std::optional<interval_unit> common;
  for (size_t place = first; place < operands.size(); ++place) {
    const expression& result = operands[place];
    const bool is_test = is_case && (place - first) % 2 == 1 && place + 1 < operands.size();
    if (!is_test && (result.kind != form::literal || !result.constant.is_null()))
      common = common.value_or(result.interval) == result.interval ? result.interval : interval_unit::none;
  }
  return common.value_or(interval_unit::none);
}

} // namespace

expression parser::node(form kind, source_span start, std::vector<expression> operands) const {
  expression made{.kind = kind, .span = span_from(start), .operands = std::move(operands)};
  measure(made, tallest_);
  if (kind == form::simple_case)
    made.interval = unit_of_choice(made);
  return made;
}

expression parser::call(std::string function, source_span start, std::vector<expression> operands) const {
  expression made{.kind = form::call,
                  .span = span_from(start),
                  .text = std::move(function),
                  .operands = std::move(operands)};
  measure(made, tallest_);
  if (made.text == op::choose || made.text == op::coalesce)
    made.interval = unit_of_choice(made);
  return made;
}

expression parser::apply(std::string function, expression operand) const {
  const source_span start = operand.span;
  std::vector<expression> operands;
  operands.push_back(std::move(operand));
  return call(std::move(function), start, std::move(operands));
}

expression parser::apply(std::string function, expression left, expression right) const {
  const source_span start = left.span;
  std::vector<expression> operands;
  operands.reserve(2);
  operands.push_back(std::move(left));
  operands.push_back(std::move(right));
  return call(std::move(function), start, std::move(operands));
}

/// What follows ANY or IN: a query or a list, in parentheses.
expression parser::parse_quantified(std::string comparison, expression left) {
  const source_span start = left.span;
  std::shared_ptr<const query> rows;
  std::vector<expression> operands;
  if (at_parenthesized_query()) {
    rows = parse_parenthesized_query();
  } else {
    expect("(");
    operands = parse_expression_list();
    expect(")");
  }
  operands.insert(operands.begin(), std::move(left));
  if (!rows && comparison == op::equal)
    return call(op::in_list, start, std::move(operands));
  expression made = node(rows ? form::any : form::any_listed, start, std::move(operands));
  made.text = std::move(comparison);
  made.subquery = std::move(rows);
  return made;
}

expression parser::parse_expression(precedence loosest) {
  nesting level{*this};
  level.deepen(1);
  const uint16_t tallest_outside = std::exchange(tallest_, 0);
  expression made = parse_operators(parse_prefixed(), loosest);
  tallest_ = std::max({tallest_outside, tallest_, made.height});
  return made;
}

expression parser::parse_operators(expression left, precedence loosest) {
  for (auto next = next_precedence(); next && *next >= loosest; next = next_precedence())
    left = parse_operator(std::move(left), *next);
  return left;
}

std::vector<expression> parser::parse_expression_list() {
  std::vector<expression> list;
  do
    list.push_back(parse_expression());
  while (accept(","));
  return list;
}

std::optional<precedence> parser::next_precedence() const {
  if (peek().kind == token_kind::symbol) {
    if (at_any({",", ")"}))
      return std::nullopt;
    if (at_any({"=", "<>", "!=", "<", "<=", ">", ">="}))
      return precedence::comparison;
    if (at_any({"+", "-"}))
      return precedence::sum;
    return at_any({"*", "/", "%", "||"}) ? std::optional{precedence::product} : std::nullopt;
  }
  if (at("OR"))
    return precedence::disjunction;
  if (at("AND"))
    return precedence::conjunction;
  if (at("IS"))
    return at("DISTINCT", at("NOT", 1) ? 2 : 1) ? precedence::comparison : precedence::test;
  if (at_any({"IN", "BETWEEN", "LIKE", "ILIKE"}, at("NOT") ? 1 : 0))
    return precedence::range;
  return std::nullopt;
}

expression parser::parse_operator(expression left, precedence level) {
  switch (level) {
  case precedence::disjunction:
  case precedence::conjunction:
    return parse_connective(std::move(left), level);
  case precedence::test:
    return parse_test(std::move(left));
  case precedence::comparison:
    return parse_comparison(std::move(left));
  case precedence::range:
    return parse_range_test(std::move(left));
  default:
    return parse_arithmetic(std::move(left), level);
  }
}

// Programs write chains as `((a OR b) OR c)` or `(a OR (b OR c))`. Long ones are flattened, so that they do
// not nest. Short ones keep their shape, because a key of GROUP BY may be a part of them.
expression parser::parse_connective(expression left, precedence level) {
  constexpr uint16_t tallest_kept = 16;
  const std::string word = peek().text;
  std::vector<expression> more = parse_chained_operands(word, tighter_than(level));
  if (left.kind != form::call || left.text != word || left.height < tallest_kept) {
    const source_span start = left.span;
    more.insert(more.begin(), std::move(left));
    return call(word, start, std::move(more));
  }
  for (expression& operand : more) {
    left.height = std::max(left.height, static_cast<uint16_t>(operand.height + 1));
    left.operands.push_back(std::move(operand));
  }
  left.span = span_from(left.span);
  return left;
}

std::vector<expression> parser::parse_chained_operands(const std::string& word, precedence tighter) {
  constexpr size_t most_tokens_kept = 100;
  std::vector<expression> operands;
  std::vector<ptrdiff_t> group_starts; // For each parenthesis that was entered, its first operand.
  while (accept(word)) {
    if (const size_t end = at("(") ? closing_parenthesis(0) : 0;
        end > most_tokens_kept && at(")", end + 1) && !at_parenthesized_query()) {
      take();
      group_starts.push_back(std::ssize(operands));
    }
    operands.push_back(parse_expression(tighter));
    for (; !group_starts.empty() && !at(word); group_starts.pop_back()) {
      if (next_precedence()) { // A looser operator, whose left side is the group so far.
        const auto first = operands.begin() + group_starts.back();
        const source_span start = first->span;
        std::vector<expression> group{std::make_move_iterator(first),
                                      std::make_move_iterator(operands.end())};
        operands.erase(first, operands.end());
        operands.push_back(parse_operators(group.size() == 1 ? std::move(group.front())
                                                             : call(word, start, std::move(group))));
      }
      expect(")");
    }
  }
  return operands;
}

expression parser::parse_test(expression left) {
  expect("IS");
  const bool negated = accept("NOT");
  if (accept("NULL") || accept("UNKNOWN"))
    return apply(negated ? op::is_not_null : op::is_null, std::move(left));
  if (!at_any({"TRUE", "FALSE"}))
    fail("[NULL], [TRUE], [FALSE] or [DISTINCT FROM]");
  expression test = apply(take().text == "TRUE" ? op::is_true : op::is_false, std::move(left));
  return negated ? apply(op::negation, std::move(test)) : std::move(test);
}

expression parser::parse_comparison(expression left) {
  if (accept("IS")) {
    const bool same = accept("NOT");
    expect("DISTINCT");
    expect("FROM");
    expression test = apply(op::not_distinct, std::move(left), parse_expression(precedence::range));
    return same ? std::move(test) : apply(op::negation, std::move(test));
  }
  const std::string& symbol = take().text;
  const std::string comparison = symbol == "!=" ? op::not_equal : symbol;
  if (!at_any({"ANY", "SOME", "ALL"}) || !at("(", 1))
    return apply(comparison, std::move(left), parse_expression(precedence::range));
  if (take().text == "ALL")
    return apply(op::negation, parse_quantified(opposite_of(comparison), std::move(left)));
  return parse_quantified(comparison, std::move(left));
}

expression parser::parse_range_test(expression left) {
  if (accept("NOT"))
    return apply(op::negation, parse_range_test(std::move(left)));
  if (accept("IN"))
    return parse_quantified(op::equal, std::move(left));
  if (accept("BETWEEN"))
    return parse_between(std::move(left));
  return parse_like(std::move(left));
}

expression parser::parse_between(expression left) {
  const source_span start = left.span;
  const bool symmetric = accept("SYMMETRIC");
  if (!symmetric)
    accept("ASYMMETRIC");
  std::vector<expression> operands;
  operands.push_back(std::move(left));
  operands.push_back(parse_expression(precedence::sum));
  expect("AND");
  operands.push_back(parse_expression(precedence::sum));
  expression made = node(form::between, start, std::move(operands));
  made.constant = symmetric ? 1 : 0;
  return made;
}

expression parser::parse_like(expression left) {
  const source_span start = left.span;
  const bool ignores_case = take().text == "ILIKE";
  std::vector<expression> operands;
  operands.push_back(std::move(left));
  operands.push_back(parse_expression(precedence::sum));
  if (accept("ESCAPE"))
    operands.push_back(parse_expression(precedence::sum));
  if (ignores_case)
    for (expression& operand : operands)
      operand = apply("LOWER", std::move(operand));
  return call(op::like, start, std::move(operands));
}

expression parser::parse_arithmetic(expression left, precedence level) {
  const std::string& symbol = take().text;
  expression right = parse_expression(tighter_than(level));
  const interval_unit unit = unit_of_result(symbol, left, right);
  expression made = apply(symbol == "%" ? "MOD" : symbol, std::move(left), std::move(right));
  made.interval = unit;
  return made;
}

expression parser::parse_prefixed() {
  const source_span start = peek().span;
  if (accept("NOT")) {
    expression made = apply(op::negation, parse_expression(precedence::negation));
    made.span = span_from(start);
    return made;
  }
  if (accept("+"))
    return parse_expression(precedence::sign);
  if (at("-") && peek(1).kind != token_kind::number) {
    take();
    expression made = apply(op::negate, parse_expression(precedence::sign));
    made.span = span_from(start);
    made.interval = made.operands.front().interval;
    return made;
  }
  return parse_suffixes(accept("-") ? parse_number(start, true) : parse_primary());
}

expression parser::parse_suffixes(expression made) {
  while (at_any({"[", "::"}) || (is_drill_ && at("."))) {
    const token& suffix = take();
    if (suffix.text == "[") {
      expression index = parse_expression();
      expect("]");
      made = apply(is_drill_ ? "ITEM" : "ARRAY_ORDINAL", std::move(made), std::move(index));
    } else if (suffix.text == ".") {
      expression member = literal(take_name_or_keyword("the name of a member"), type_kind::text, suffix.span);
      made = apply("ITEM", std::move(made), std::move(member));
    } else {
      data_type type = parse_type();
      made = apply("", std::move(made));
      made.kind = form::cast;
      made.type = std::move(type);
    }
  }
  return made;
}

expression parser::parse_primary() {
  const source_span start = peek().span;
  if (std::optional<expression> constant = parse_literal())
    return std::move(*constant);
  if (at("("))
    return parse_parenthesized();
  if (at("{"))
    return parse_escape();
  if (at("CASE"))
    return parse_case();
  if (accept("?"))
    return {.kind = form::parameter, .span = start, .constant = parameter_count_++};
  if (at("EXISTS") && at("(", 1)) {
    take();
    std::shared_ptr<const query> rows = parse_parenthesized_query();
    return {.kind = form::exists, .span = span_from(start), .subquery = std::move(rows)};
  }
  if (accept("ARRAY", "[")) {
    std::vector<expression> elements = at("]") ? std::vector<expression>{} : parse_expression_list();
    expect("]");
    return call("ARRAY", start, std::move(elements));
  }
  if (at_any({"CURRENT_TIMESTAMP", "CURRENT_DATE", "LOCALTIMESTAMP"})) {
    const bool is_date = take().text == "CURRENT_DATE";
    if (!accept("(", ")"))
      parse_precision();
    return call(is_date ? "CURRENT_DATE" : "CURRENT_TIMESTAMP", start, {});
  }
  if (at("(", 1) && at_function_name())
    return parse_call();
  if (!at_name())
    fail("an expression");
  return is_drill_ ? parse_drill_name() : parse_name();
}

expression parser::parse_parenthesized() {
  const source_span start = peek().span;
  if (at_parenthesized_query()) {
    std::shared_ptr<const query> rows = parse_parenthesized_query();
    return {.kind = form::subquery, .span = span_from(start), .subquery = std::move(rows)};
  }
  // A run of parentheses is taken in a loop, so that a long chain that leans left does not nest.
  size_t run = 1;
  while (at("(", run))
    ++run;
  const bool may_hold_query = at_any({"SELECT", "WITH", "VALUES"}, run);
  std::vector<source_span> starts;
  do
    starts.push_back(take().span);
  while (at("(") && !(may_hold_query && run - starts.size() < deepest_nesting && at_parenthesized_query()));
  expression made = parse_expression();
  while (true) {
    std::vector<expression> items = accept(",") ? parse_expression_list() : std::vector<expression>{};
    expect(")");
    if (!items.empty()) {
      items.insert(items.begin(), std::move(made));
      made = node(form::row, starts.back(), std::move(items));
    }
    if (made.kind == form::call && made.text == op::subtract && at_interval_field(0))
      made = parse_time_difference(std::move(made));
    starts.pop_back();
    if (starts.empty())
      return made;
    made = parse_operators(parse_suffixes(std::move(made)));
  }
}

/// JDBC's `{fn call}`, `{d 'date'}`, `{t 'time'}` and `{ts 'timestamp'}`.
expression parser::parse_escape() {
  constexpr std::array renamed{operator_pair{"UCASE", "UPPER"}, operator_pair{"LCASE", "LOWER"},
                               operator_pair{"IFNULL", op::coalesce}, operator_pair{"LOCATE", "POSITION"},
                               operator_pair{"CURDATE", "CURRENT_DATE"}};
  const source_span start = take().span;
  expression made;
  if (accept("FN")) {
    made = parse_expression();
    const auto* known = std::ranges::find(renamed, made.text, &operator_pair::first);
    if (made.kind == form::call && known != renamed.end())
      made.text = known->second;
  } else if (at_any({"D", "T", "TS"})) {
    const type_kind whole = at("D") ? type_kind::date : type_kind::timestamp;
    const type_kind kind = take().text == "T" ? type_kind::time : whole;
    made = literal(take_string("a time in single quotes"), kind, start);
    made.kind = form::time_text;
  } else {
    fail("[fn], [d], [t] or [ts]");
  }
  expect("}");
  made.span = span_from(start);
  return made;
}

expression parser::parse_case() {
  const source_span start = take().span;
  const bool is_simple = !at("WHEN");
  std::vector<expression> operands;
  if (is_simple)
    operands.push_back(parse_expression());
  do {
    expect("WHEN");
    operands.push_back(parse_expression());
    if (is_simple && accept(",")) {
      const source_span first = operands.back().span;
      std::vector<expression> candidates = parse_expression_list();
      candidates.insert(candidates.begin(), std::move(operands.back()));
      operands.back() = node(form::row, first, std::move(candidates));
      operands.back().text = op::in_list;
    }
    expect("THEN");
    operands.push_back(parse_expression());
  } while (at("WHEN"));
  operands.push_back(accept("ELSE") ? parse_expression() : literal({}, {}, start));
  expect("END");
  return is_simple ? node(form::simple_case, start, std::move(operands))
                   : call(op::choose, start, std::move(operands));
}

// In `druid.t.c`, the schema adds nothing to the table's name.
expression parser::parse_name() {
  expression made{.kind = form::name, .span = peek().span, .text = take_name("a column name")};
  while (accept("."))
    made.qualifier = std::exchange(made.text, take_name_or_keyword("a column name"));
  made.span = span_from(made.span);
  return made;
}

} // namespace volley::syntax
