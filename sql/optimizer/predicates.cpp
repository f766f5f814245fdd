#include "sql/optimizer/predicates.hpp"

#include <algorithm>
#include <array>

namespace volley {
namespace {

bool is_call_of(const expression& tree, std::initializer_list<std::string_view> names) {
  return tree.is_call() && std::ranges::find(names, tree.function()) != names.end();
}

/// `neutral` is the truth that the connective ignores.
void collect_operands(const expression& tree, std::string_view connective, bool neutral,
                      expression_list& operands) {
  if (tree.is_call(connective)) {
    for (const expression& argument : tree.arguments())
      collect_operands(argument, connective, neutral, operands);
  } else if (!(neutral ? is_true_literal(tree) : is_false_literal(tree))) {
    operands.push_back(tree);
  }
}

expression connect(expression_list operands, const char* connective, bool neutral) {
  if (operands.size() > 1)
    return expression::call(connective, std::move(operands), type_kind::boolean);
  return operands.empty() ? truth_literal(neutral) : operands.front();
}

failure_risk risk_of_call(const expression& call) {
  if (is_call_of(call, {op::divide, "MOD", "DIV"}) && !call.type().is_real()) {
    const expression& divisor = call.arguments().back();
    const bool is_safe = divisor.is_literal() && divisor.constant() != value{0};
    return is_safe ? failure_risk::overflow : failure_risk::bad_value;
  }
  if (is_call_of(call, {op::add, op::subtract, op::multiply, op::negate, "ABS"}))
    return call.type().is_real() ? failure_risk::none : failure_risk::overflow;
  return is_call_of(call, {"CHECK_CONVERSION", "PARSE_JSON"}) ? failure_risk::bad_value : failure_risk::none;
}

/// Whether `tree` is NULL whenever all of `ids` are.
bool becomes_null(const expression& tree, const column_set& ids) {
  if (tree.is_column())
    return ids.contains(tree.id());
  if (is_call_of(tree, {op::in_list, op::cast, op::like, op::negation, op::negate}))
    return becomes_null(tree.arguments().front(), ids);
  return is_call_of(tree, {op::equal, op::not_equal, op::less, op::less_or_equal, op::greater,
                           op::greater_or_equal, op::add, op::subtract, op::multiply, op::divide}) &&
         std::ranges::any_of(tree.arguments(), [&](const auto& part) { return becomes_null(part, ids); });
}

bool fails_on_all_nulls(const expression& condition) {
  const expression folded = fold_constants(
      condition.replace_columns([](const expression& column) { return null_literal(column.type()); }));
  return folded.is_literal() && !is_true_literal(folded);
}

struct comparison_operator {
  std::string_view name;
  bool accepts_less;
  bool accepts_equal;
  bool accepts_greater;
};

constexpr std::array<comparison_operator, 6> comparison_operators{{
    {op::equal, false, true, false},
    {op::not_equal, true, false, true},
    {op::less, true, false, false},
    {op::less_or_equal, true, true, false},
    {op::greater, false, false, true},
    {op::greater_or_equal, false, true, true},
}};

data_type single_type(const data_type& type) {
  return type.is_multi_value() ? type.element() : type;
}

} // namespace

expression truth_literal(bool truth) {
  return expression::literal(truth ? 1 : 0, type_kind::boolean);
}

bool is_true_literal(const expression& tree) {
  return tree.is_literal() && tree.constant() == value{1};
}

bool is_false_literal(const expression& tree) {
  return tree.is_literal() && tree.constant() == value{0};
}

expression_list conjuncts_of(const expression& condition) {
  expression_list operands;
  collect_operands(condition, op::all_of, true, operands);
  return operands;
}

expression_list disjuncts_of(const expression& condition) {
  expression_list operands;
  collect_operands(condition, op::any_of, false, operands);
  return operands;
}

expression conjunction(expression_list conditions) {
  return connect(std::move(conditions), op::all_of, true);
}

expression disjunction(expression_list conditions) {
  return connect(std::move(conditions), op::any_of, false);
}

bool contains(const expression_list& trees, const expression& tree) {
  return std::ranges::find(trees, tree) != trees.end();
}

expression_set as_set(const expression_list& trees) {
  return {trees.begin(), trees.end()};
}

expression_list without_repeats(expression_list trees) {
  expression_set seen;
  expression_list firsts;
  for (expression& tree : trees)
    if (seen.insert(tree).second)
      firsts.push_back(std::move(tree));
  return firsts;
}

column_set ids_of(const std::vector<plan_column>& columns) {
  column_set ids;
  for (const plan_column& column : columns)
    ids.insert(column.id);
  return ids;
}

void add_columns_read(const expression& tree, column_set& ids) {
  if (tree.is_column())
    ids.insert(tree.id());
  for (const expression& argument : tree.arguments())
    add_columns_read(argument, ids);
}

column_set with_columns_read(column_set ids, const expression_list& trees) {
  for (const expression& tree : trees)
    add_columns_read(tree, ids);
  return ids;
}

expression_list references_to(const std::vector<plan_column>& columns) {
  expression_list references;
  references.reserve(columns.size());
  for (const plan_column& column : columns)
    references.push_back(column.reference());
  return references;
}

bool reads_only(const expression& tree, const column_set& ids) {
  if (tree.is_column())
    return ids.contains(tree.id());
  return std::ranges::all_of(tree.arguments(), [&](const auto& part) { return reads_only(part, ids); });
}

bool reads_any(const expression& tree, const column_set& ids) {
  if (tree.is_column())
    return ids.contains(tree.id());
  return std::ranges::any_of(tree.arguments(), [&](const auto& part) { return reads_any(part, ids); });
}

bool touches_multi_value(const expression& tree) {
  return tree.type().is_multi_value() || std::ranges::any_of(tree.arguments(), touches_multi_value);
}

expression substitute(const expression& tree, const substitutions& replacements) {
  return tree.replace_columns([&](const expression& column) {
    const auto found = replacements.find(column.id());
    return found == replacements.end() ? column : found->second;
  });
}

substitutions definitions_of(const std::vector<logical::computed_column>& columns) {
  substitutions definitions;
  for (const auto& [column, definition] : columns)
    definitions.emplace(column.id, definition);
  return definitions;
}

substitutions by_position(const std::vector<plan_column>& from, const std::vector<plan_column>& to) {
  substitutions replacements;
  for (size_t place = 0; place < from.size(); ++place)
    replacements.emplace(from[place].id, to[place].reference());
  return replacements;
}

failure_risk risk_of(const expression& tree) {
  if (!tree.is_call())
    return failure_risk::none;
  failure_risk risk = risk_of_call(tree);
  for (const expression& argument : tree.arguments())
    risk = std::max(risk, risk_of(argument));
  return risk;
}

bool rejects_nulls(const expression& condition, const column_set& ids) {
  const auto rejects = [&](const expression& operand) { return rejects_nulls(operand, ids); };
  if (!reads_any(condition, ids))
    return false;
  if (condition.is_call(op::all_of))
    return std::ranges::any_of(condition.arguments(), rejects);
  if (condition.is_call(op::any_of))
    return std::ranges::all_of(condition.arguments(), rejects);
  if (is_call_of(condition, {op::is_not_null, op::is_true, op::is_false}) &&
      becomes_null(condition.arguments().front(), ids))
    return true;
  return becomes_null(condition, ids) ||
         (reads_only(condition, ids) && !touches_multi_value(condition) && fails_on_all_nulls(condition));
}

bool compare_as_values(const data_type& left, const data_type& right) {
  const layout shape = single_type(left).physical_layout();
  return shape == single_type(right).physical_layout() && left.scale() == right.scale() &&
         (shape == layout::integers || shape == layout::reals || left.kind() == type_kind::text);
}

std::optional<literal_comparison> as_literal_comparison(const expression& condition) {
  const auto* found =
      std::ranges::find(comparison_operators, condition.function(), &comparison_operator::name);
  if (found == comparison_operators.end())
    return std::nullopt;
  const bool is_mirrored = condition.arguments()[0].is_literal();
  const expression& subject = condition.arguments()[is_mirrored ? 1 : 0];
  const expression& literal = condition.arguments()[is_mirrored ? 0 : 1];
  if (!literal.is_literal() || literal.constant().is_null() || literal.constant().is_list() ||
      !compare_as_values(subject.type(), literal.type()))
    return std::nullopt;
  return literal_comparison{.subject = subject,
                            .constant = literal.constant(),
                            .accepts_less = is_mirrored ? found->accepts_greater : found->accepts_less,
                            .accepts_equal = found->accepts_equal,
                            .accepts_greater = is_mirrored ? found->accepts_less : found->accepts_greater};
}

bool is_literal_list(const expression& condition) {
  if (!condition.is_call(op::in_list))
    return false;
  const expression_list& arguments = condition.arguments();
  return std::all_of(arguments.begin() + 1, arguments.end(), [&](const expression& candidate) {
    return candidate.is_literal() && !candidate.constant().is_list() &&
           compare_as_values(arguments.front().type(), candidate.type());
  });
}

std::optional<join_key> as_join_key(const expression& condition, const column_set& left,
                                    const column_set& right) {
  if (!is_call_of(condition, {op::equal, op::not_distinct}))
    return std::nullopt;
  join_key key{condition.arguments()[0], condition.arguments()[1], condition.is_call(op::not_distinct)};
  if (!reads_any(key.left, left))
    std::swap(key.left, key.right);
  const bool joins_sides = reads_any(key.left, left) && reads_only(key.left, left) &&
                           reads_any(key.right, right) && reads_only(key.right, right);
  const bool is_comparable = compare_as_values(key.left.type(), key.right.type()) ||
                             single_type(key.left.type()) == single_type(key.right.type());
  return joins_sides && is_comparable ? std::optional{key} : std::nullopt;
}

join_condition split_condition(const logical::join& join) {
  const column_set left = ids_of(join.left.columns());
  const column_set right = ids_of(join.right.columns());
  join_condition parts;
  for (const expression& conjunct : conjuncts_of(join.condition)) {
    if (auto key = as_join_key(conjunct, left, right))
      parts.keys.push_back(std::move(*key));
    else
      parts.residual.push_back(conjunct);
  }
  return parts;
}

} // namespace volley
