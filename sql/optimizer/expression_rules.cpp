#include "sql/optimizer/rewriting.hpp"
#include "sql/optimizer/rules.hpp"

#include <algorithm>

namespace volley {
namespace {

bool has_constant_call(const expression& tree) {
  return tree.is_call() && (std::ranges::all_of(tree.arguments(), &expression::is_literal) ||
                            std::ranges::any_of(tree.arguments(), has_constant_call));
}

expression folded(const expression& tree) {
  return has_constant_call(tree) ? fold_constants(tree) : tree;
}

/// x = 1 OR x = 2 => x IN (1, 2), which is one test.
expression_list merge_equalities(const expression_list& branches) {
  expression_list others;
  std::map<column_id, expression_list> lists;
  for (const expression& branch : branches) {
    const expression_list& sides = branch.arguments();
    if (!branch.is_call(op::equal) || !sides[0].is_column() || !as_literal_comparison(branch))
      others.push_back(branch);
    else
      lists.try_emplace(sides[0].id(), expression_list{sides[0]}).first->second.push_back(sides[1]);
  }
  expression_list merged;
  for (auto& [id, list] : lists) {
    const char* const test = list.size() > 2 ? op::in_list : op::equal;
    merged.push_back(make_call(test, std::move(list)));
  }
  merged.insert(merged.end(), others.begin(), others.end());
  return merged;
}

/// (a AND b) OR (a AND c) => a AND (b OR c), where a may be a join key.
expression factored(const expression_list& branches) {
  if (branches.size() < 2)
    return disjunction(branches);
  std::vector<expression_list> parts;
  for (const expression& branch : branches)
    parts.push_back(conjuncts_of(branch));
  expression_list common = parts.front();
  std::erase_if(common, [&](const expression& part) {
    return may_fail(part) ||
           !std::ranges::all_of(parts, [&](const auto& other) { return contains(other, part); });
  });
  expression_list remainders;
  for (expression_list& branch : parts) {
    std::erase_if(branch, [&](const expression& part) { return contains(common, part); });
    if (branch.empty())
      return conjunction(std::move(common));
    remainders.push_back(conjunction(std::move(branch)));
  }
  common.push_back(disjunction(merge_equalities(remainders)));
  return conjunction(std::move(common));
}

expression negation_of(const expression& tree) {
  return folded(expression::call(op::negation, {tree}, type_kind::boolean));
}

/// A condition that is true for the same rows. It may be false where the original is NULL.
expression simplified(const expression& condition) {
  if (!condition.is_call())
    return is_null_literal(condition) ? truth_literal(false) : condition;
  const expression_list& arguments = condition.arguments();
  expression_list parts;
  if (condition.is_call(op::all_of) || condition.is_call(op::any_of)) {
    for (const expression& argument : arguments)
      parts.push_back(simplified(argument));
    if (condition.is_call(op::any_of))
      return factored(disjuncts_of(disjunction(std::move(parts))));
    return std::ranges::any_of(parts, is_false_literal)
               ? truth_literal(false)
               : conjunction(conjuncts_of(conjunction(std::move(parts))));
  }
  if (arguments.size() != 1 || arguments.front().type() != type_kind::boolean)
    return condition;
  const expression& operand = arguments.front();
  if (condition.is_call(op::is_true))
    return simplified(operand);
  if (condition.is_call(op::negation) && operand.is_call(op::negation))
    return simplified(operand.arguments().front());
  if (!condition.is_call(op::negation) || !operand.is_call(op::any_of))
    return condition;
  for (const expression& branch : operand.arguments())
    parts.push_back(negation_of(branch));
  return simplified(conjunction(std::move(parts)));
}

} // namespace

expression simplify_condition(const expression& condition) {
  return simplified(folded(condition));
}

plan simplify_expressions(const plan& root, planning_context& /*context*/) {
  return rewrite_upwards(root, [](const plan& node) {
    const bool is_condition = node.as<logical::filter>() || node.as<logical::join>();
    return map_expressions(node, is_condition ? simplify_condition : folded);
  });
}

} // namespace volley
