#include "sql/optimizer/rewriting.hpp"
#include "sql/optimizer/rules.hpp"

#include <algorithm>
#include <unordered_map>

namespace volley {
namespace {

bool has_constant_call(const expression& tree) {
  return tree.is_call() && (std::ranges::all_of(tree.arguments(), &expression::is_literal) ||
                            std::ranges::any_of(tree.arguments(), has_constant_call));
}

expression folded(const expression& tree) {
  return has_constant_call(tree) ? fold_constants(tree) : tree;
}

expression negation_of(const expression& tree) {
  return folded(expression::call(op::negation, {tree}, type_kind::boolean));
}

/// The value and then the literals of a test such as x = 1 or x IN (1, 2); empty for anything else.
expression_list tested_and_listed(const expression& test, std::string_view comparison = op::equal) {
  if (!test.is_call(comparison))
    return comparison == op::equal && is_literal_list(test) ? test.arguments() : expression_list{};
  const expression_list& sides = test.arguments();
  if (!as_literal_comparison(test))
    return {};
  return sides[0].is_literal() ? expression_list{sides[1], sides[0]} : sides;
}

/// The same for x <> 1 and NOT x IN (1, 2).
expression_list tested_and_excluded(const expression& test) {
  return test.is_call(op::negation) ? tested_and_listed(test.arguments().front())
                                    : tested_and_listed(test, op::not_equal);
}

/// x = 1 OR x = 2 => x IN (1, 2), which is one test; among conjuncts, x <> 1 AND x <> 2 => NOT x IN (1, 2).
/// The list takes the place of its first test, so whatever guarded x still does.
expression_list merge_equalities(const expression_list& tests, bool are_conjuncts = false) {
  struct list {
    size_t place = 0;
    size_t tests = 0;
    expression_list arguments;
  };
  std::unordered_map<expression, list, expression_hash> lists;
  expression_list merged;
  for (const expression& test : tests) {
    const expression_list parts = are_conjuncts ? tested_and_excluded(test) : tested_and_listed(test);
    if (!parts.empty()) {
      list& found = lists.try_emplace(parts.front(), list{merged.size(), 0, {parts.front()}}).first->second;
      found.arguments.insert(found.arguments.end(), parts.begin() + 1, parts.end());
      if (++found.tests > 1)
        continue;
    }
    merged.push_back(test);
  }
  for (auto& [tested, found] : lists) {
    if (found.tests == 1)
      continue;
    const expression listed = make_call(op::in_list, std::move(found.arguments));
    merged[found.place] = are_conjuncts ? negation_of(listed) : listed;
  }
  return merged;
}

/// Merges the equalities of each OR and AND in the tree.
expression with_lists(const expression& tree) {
  if (!tree.is_call())
    return tree;
  const bool is_disjunction = tree.is_call(op::any_of);
  const bool is_conjunction = tree.is_call(op::all_of);
  expression_list arguments = tree.arguments();
  if (is_disjunction || is_conjunction)
    arguments = is_disjunction ? disjuncts_of(tree) : conjuncts_of(tree);
  for (expression& argument : arguments)
    argument = with_lists(argument);
  if (is_disjunction || is_conjunction)
    return (is_disjunction ? disjunction : conjunction)(merge_equalities(arguments, is_conjunction));
  return arguments == tree.arguments() ? tree : tree.with_arguments(std::move(arguments));
}

/// (a AND b) OR (a AND c) => a AND (b OR c), where a may be a join key.
expression factored(const expression_list& branches) {
  if (branches.size() < 2)
    return disjunction(branches);
  std::vector<expression_list> parts;
  for (const expression& branch : branches)
    parts.push_back(conjuncts_of(branch));
  expression_list common = parts.front();
  std::erase_if(common, may_fail);
  for (auto other = parts.begin() + 1; other != parts.end() && !common.empty(); ++other) {
    const expression_set held = as_set(*other);
    std::erase_if(common, [&](const expression& part) { return !held.contains(part); });
  }
  const expression_set taken_out = as_set(common);
  expression_list remainders;
  for (expression_list& branch : parts) {
    std::erase_if(branch, [&](const expression& part) { return taken_out.contains(part); });
    if (branch.empty())
      return conjunction(std::move(common));
    remainders.push_back(conjunction(std::move(branch)));
  }
  common.push_back(disjunction(merge_equalities(remainders)));
  return conjunction(std::move(common));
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
  return simplified(with_lists(folded(condition)));
}

plan simplify_expressions(const plan& root, planning_context& /*context*/) {
  return rewrite_upwards(root, [](const plan& node) {
    const bool is_condition = node.as<logical::filter>() || node.as<logical::join>();
    return map_expressions(node, [&](const expression& tree) {
      return is_condition ? simplify_condition(tree) : with_lists(folded(tree));
    });
  });
}

} // namespace volley
