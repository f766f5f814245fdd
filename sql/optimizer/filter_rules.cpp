#include "sql/optimizer/rewriting.hpp"
#include "sql/optimizer/rules.hpp"

#include <algorithm>

namespace volley {
namespace {

using logical::join_kind;

/// A condition that grows past this many calls by substitution stays where it is: nested projections could
/// double it at every step.
constexpr size_t most_added_calls = 64;

size_t count_calls(const expression& tree) {
  size_t calls = tree.is_call() ? 1 : 0;
  for (const expression& argument : tree.arguments())
    calls += count_calls(argument);
  return calls;
}

/// Takes the conditions that `pick` accepts out of the list, and gives them.
expression_list take_if(expression_list& conditions, const std::function<bool(const expression&)>& pick) {
  expression_list taken;
  expression_list left;
  for (const expression& condition : conditions)
    (pick(condition) ? taken : left).push_back(condition);
  conditions = std::move(left);
  return taken;
}

expression_list take_reading_only(expression_list& conditions, const column_set& ids) {
  return take_if(conditions, [&](const expression& condition) { return reads_only(condition, ids); });
}

/// Such a condition may count on another, or on a join, to keep bad values away from it.
bool is_guarded(const expression& condition) {
  return risk_of(condition) == failure_risk::bad_value;
}

void append(expression_list& conditions, const expression_list& added) {
  conditions.insert(conditions.end(), added.begin(), added.end());
}

/// `condition` over the inputs of `definitions`, if it means the same there. A function of a multi-value
/// column does not: inside a larger expression it is worked out element by element together with the rest.
std::optional<expression> rewritten_below(const expression& condition, const substitutions& definitions) {
  const std::vector<column_id> ids = condition.column_ids();
  for (const column_id id : ids) {
    const auto found = definitions.find(id);
    if (found == definitions.end())
      return std::nullopt;
    // Two names for one column would become one column used twice, which also means something else.
    const expression& definition = found->second;
    const bool is_same_column = definition.is_column() && (definition.id() == id || ids.size() == 1);
    if (touches_multi_value(definition) && !is_same_column)
      return std::nullopt;
  }
  const expression below = substitute(condition, definitions);
  if (count_calls(below) > count_calls(condition) + most_added_calls)
    return std::nullopt;
  return simplify_condition(below);
}

/// What an OR that reads both sides of a join demands of one side: in each branch, the parts that read only
/// it.
std::optional<expression> implied_for_side(const expression& condition, const column_set& side) {
  if (!condition.is_call(op::any_of) || may_fail(condition))
    return std::nullopt;
  expression_list branches;
  for (const expression& branch : condition.arguments()) {
    expression_list parts = conjuncts_of(branch);
    parts = take_reading_only(parts, side);
    if (parts.empty())
      return std::nullopt;
    branches.push_back(conjunction(std::move(parts)));
  }
  return simplify_condition(disjunction(without_repeats(std::move(branches))));
}

/// Moves the conditions that read only `side` to `pushed`, and adds what the others imply for it.
void push_to_side(expression_list& conditions, const plan& side, expression_list& pushed) {
  const column_set ids = ids_of(side.columns());
  append(pushed,
         take_if(conditions, [&](const auto& one) { return reads_only(one, ids) && !is_guarded(one); }));
  for (const expression& condition : conditions)
    if (const std::optional<expression> implied = implied_for_side(condition, ids))
      append(pushed, conjuncts_of(*implied));
}

/// Collects comparisons with literals that the column `id` passes in all of `node`'s rows, restated for
/// `other`.
void collect_facts(const plan& node, column_id id, const expression& other, expression_list& facts) {
  const auto follow = [&](const computed_columns& columns) {
    for (const auto& [column, definition] : columns)
      if (column.id == id && definition.is_column())
        collect_facts(node.inputs().front(), definition.id(), other, facts);
  };
  if (const auto* filter = node.as<logical::filter>()) {
    for (const expression& condition : conjuncts_of(filter->condition)) {
      const auto comparison = as_literal_comparison(condition);
      if (!comparison && !is_literal_list(condition))
        continue;
      const expression& subject = comparison ? comparison->subject : condition.arguments().front();
      if (subject.is_column() && subject.id() == id)
        facts.push_back(substitute(condition, {{id, other}}));
    }
    collect_facts(filter->input, id, other, facts);
  } else if (const auto* project = node.as<logical::project>()) {
    follow(project->columns);
  } else if (const auto* aggregate = node.as<logical::aggregate>()) {
    follow(aggregate->keys);
  } else if (const auto* join = node.as<logical::join>(); join && join->kind != join_kind::full) {
    if (has_column(join->left, id))
      collect_facts(join->left, id, other, facts);
    else if (join->kind == join_kind::inner)
      collect_facts(join->right, id, other, facts);
  }
}

/// What a row of `other_side` must pass to match any row of `side`, unless all are known to pass it.
expression_list implied_across(const std::vector<join_key>& keys, const plan& side, const plan& other_side,
                               bool from_left) {
  expression_list implied;
  expression_list known;
  for (const join_key& key : keys) {
    const expression& own = from_left ? key.left : key.right;
    const expression& other = from_left ? key.right : key.left;
    if (own.is_column() && other.is_column() && own.type() == other.type() && !own.type().is_multi_value()) {
      collect_facts(side, own.id(), other, implied);
      collect_facts(other_side, other.id(), other, known);
    }
  }
  const expression_set passed = as_set(known);
  std::erase_if(implied, [&](const expression& fact) { return passed.contains(fact); });
  return without_repeats(std::move(implied));
}

/// Narrows the kind of join by the conditions above it, and uses up those that the new kind states. Leaves no
/// right join.
void narrow_kind(logical::join& join, expression_list& above) {
  const auto rejects_padding = [&](const plan& side) {
    const column_set ids = ids_of(side.columns());
    return std::ranges::any_of(above, [&](const expression& one) { return rejects_nulls(one, ids); });
  };
  if (join.kind == join_kind::single && matches_at_most_once(join))
    join.kind = join_kind::left;
  if (join.kind == join_kind::full && rejects_padding(join.left))
    join.kind = join_kind::left;
  else if (join.kind == join_kind::full && rejects_padding(join.right))
    join.kind = join_kind::right;
  if (join.kind == join_kind::right)
    join = mirrored(join);
  if (join.kind == join_kind::left && rejects_padding(join.right))
    join.kind = join_kind::inner;
  if (join.kind != join_kind::mark)
    return;
  const expression matched = join.mark.reference();
  if (std::erase(above, matched) > 0)
    join.kind = join_kind::semi;
  else if (std::erase(above, expression::call(op::negation, {matched}, type_kind::boolean)) > 0)
    join.kind = join_kind::anti;
}

class filter_pusher {
public:
  /// The rows of `node` that pass `conditions`, which are applied in order.
  plan push(const plan& node, expression_list conditions) {
    if (std::ranges::any_of(conditions, is_false_literal))
      return no_rows(node.columns());
    if (const auto* filter = node.as<logical::filter>()) {
      expression_list all = conjuncts_of(filter->condition);
      append(all, conditions);
      return push(filter->input, std::move(all));
    }
    if (const auto* join = node.as<logical::join>())
      return push_into_join(node, *join, std::move(conditions));
    if (const auto* both = node.as<logical::union_all>())
      return map_inputs(node, [&](const plan& input) {
        const substitutions renamed = by_position(both->columns, input.columns());
        expression_list restated;
        for (const expression& condition : conditions)
          restated.push_back(substitute(condition, renamed));
        return push(input, std::move(restated));
      });

    const expression_list below = take_for_input(node, conditions);
    const plan_rewriter descend = [&](const plan& input) { return push(input, below); };
    if (node.as<logical::shared>())
      return filtered(map_inputs(node, [&](const plan& input) { return shared_.of(input, descend); }),
                      conditions);
    return filtered(map_inputs(node, descend), conditions);
  }

private:
  /// Takes the conditions that may as well filter the operator's input, restated for it.
  static expression_list take_for_input(const plan& node, expression_list& conditions) {
    if (conditions.empty() || node.as<logical::sort>())
      return std::exchange(conditions, {});
    substitutions definitions;
    if (const auto* project = node.as<logical::project>())
      definitions = definitions_of(project->columns);
    else if (const auto* aggregate = node.as<logical::aggregate>())
      definitions = definitions_of(aggregate->keys);
    else if (const auto* explode = node.as<logical::explode>())
      definitions = definitions_of(passed_on(explode->input.columns()));
    else if (const auto* window = node.as<logical::window>())
      for (const column_id key : window->partition_by)
        definitions.emplace(key, column_of(node, key).reference());
    if (definitions.empty())
      return {};

    expression_list below;
    bool has_passed_all = !node.as<logical::explode>(); // An explode drops rows too.
    std::erase_if(conditions, [&](const expression& condition) {
      const std::optional<expression> restated = rewritten_below(condition, definitions);
      const bool passes = restated && (has_passed_all || !is_guarded(*restated));
      if (passes)
        append(below, conjuncts_of(*restated));
      has_passed_all = has_passed_all && passes;
      return passes;
    });
    return below;
  }

  plan push_into_join(const plan& node, logical::join join, expression_list above) {
    const bool was_marking = join.kind == join_kind::mark;
    narrow_kind(join, above);
    substitutions known_mark;
    if (was_marking && join.kind != join_kind::mark) {
      known_mark.emplace(join.mark.id, truth_literal(join.kind == join_kind::semi));
      for (expression& condition : above)
        condition = simplify_condition(substitute(condition, known_mark));
      std::erase_if(above, is_true_literal);
    }

    expression_list matching = conjuncts_of(join.condition);
    expression_list for_left;
    expression_list for_right;
    const bool filters_left = join.kind == join_kind::inner || join.kind == join_kind::semi;
    if (join.kind == join_kind::inner)
      append(matching, take_if(above, std::not_fn(is_guarded)));
    if (filters_left)
      push_to_side(matching, join.left, for_left);
    if (join.kind != join_kind::full) {
      push_to_side(matching, join.right, for_right);
      push_to_side(above, join.left, for_left);
    }
    join.condition = conjunction(std::move(matching));

    const std::vector<join_key> keys =
        join.kind == join_kind::full ? std::vector<join_key>{} : split_condition(join).keys;
    join.left = push(join.left, std::move(for_left));
    append(for_right, implied_across(keys, join.left, join.right, true));
    join.right = push(join.right, std::move(for_right));
    if (expression_list implied = implied_across(keys, join.right, join.left, false);
        filters_left && !implied.empty() && second_pushes_left_ > 0) {
      --second_pushes_left_;
      join.left = push(join.left, std::move(implied));
    }
    return redefined(filtered(std::move(join), above), node.columns(), known_mark);
  }

  shared_rewrites shared_;
  /// Going down a side again may do so again for each join in it, which must not take exponential time.
  size_t second_pushes_left_ = 64;
};

} // namespace

plan push_filters(const plan& root, planning_context& /*context*/) {
  return filter_pusher{}.push(root, {});
}

} // namespace volley
