#include "sql/optimizer/rewriting.hpp"
#include "sql/optimizer/rules.hpp"
#include "sql/optimizer/selectivity.hpp"

#include <algorithm>

namespace volley {
namespace {

using logical::join_kind;

/// Thinning out a side costs a probe for each of its rows, which pays if no more than this share is left.
constexpr double thinned_share = 0.15;

/// Whether only the rows that the left join padded can pass `condition`.
bool picks_unmatched(const expression& condition, const logical::join& join, plan_statistics& statistics) {
  if (!condition.is_call(op::is_null))
    return false;
  const expression& tested = condition.arguments().front();
  return tested.is_column() && !tested.type().is_multi_value() && has_column(join.right, tested.id()) &&
         (rejects_nulls(join.condition, {tested.id()}) || !statistics.of(join.right).bounds(tested).nullable);
}

plan as_anti_join(const plan& node, const logical::filter& filter, logical::join join,
                  plan_statistics& statistics) {
  expression_list conditions = conjuncts_of(filter.condition);
  if (std::erase_if(conditions, [&](const auto& one) { return picks_unmatched(one, join, statistics); }) == 0)
    return node;
  substitutions padding;
  for (const plan_column& column : join.right.columns())
    padding.emplace(column.id, null_literal(column.type));
  join.kind = join_kind::anti;
  return filtered(redefined(std::move(join), node.columns(), padding), conditions);
}

/// The keys of the side to thin out, each with the same key of the side that it is thinned by.
using key_pairs = std::vector<std::pair<expression, expression>>;

/// Keeps only the rows of a side whose keys occur in `wanted`, as far down as the keys are plain columns.
class thinner {
public:
  thinner(const plan& wanted, planning_context& context) : wanted_{wanted}, context_{context} {}

  /// Nothing if it does not pay. `saves_work` says whether anything costly lies above `node`.
  std::optional<plan> thin(const plan& node, const key_pairs& keys, bool saves_work) {
    const auto* aggregate = node.as<logical::aggregate>();
    std::optional<key_pairs> below;
    if (const auto* project = node.as<logical::project>())
      below = keys_below(keys, project->columns);
    else if (aggregate)
      below = keys_below(keys, aggregate->keys);
    else if (const auto* filter = node.as<logical::filter>(); filter && !filter->input.as<logical::scan>())
      below = keys;
    if (!below)
      return saves_work ? semi_join(node, keys) : std::nullopt;
    const std::optional<plan> input = thin(node.inputs().front(), *below, saves_work || aggregate);
    return input ? std::optional{node.with_inputs({&*input, 1})} : std::nullopt;
  }

private:
  static std::optional<key_pairs> keys_below(const key_pairs& keys, const computed_columns& columns) {
    const substitutions definitions = definitions_of(columns);
    key_pairs below;
    for (const auto& [own, other] : keys)
      if (const auto found = definitions.find(own.id());
          found != definitions.end() && found->second.is_column())
        below.emplace_back(found->second, other);
    return below.empty() ? std::nullopt : std::optional{below};
  }

  std::optional<plan> semi_join(const plan& node, const key_pairs& keys) {
    const relation_statistics& rows = context_.statistics.of(node);
    if (!context_.repays_a_stage(rows.rows) ||
        context_.statistics.of(wanted_).rows > rows.rows * thinned_share)
      return std::nullopt;
    logical::join join{node, share(wanted_, context_.ids), join_kind::semi};
    const substitutions renamed = by_position(wanted_.columns(), join.right.columns());
    expression_list matching;
    for (const auto& [own, other] : keys)
      matching.push_back(expression::call(op::equal, {own, substitute(other, renamed)}, type_kind::boolean));
    join.condition = conjunction(std::move(matching));
    if (estimate_join(join, rows, context_.statistics.of(join.right)).matched_share > thinned_share)
      return std::nullopt;
    return plan{std::move(join)};
  }

  const plan& wanted_;
  planning_context& context_;
};

plan reduce_larger_side(const plan& node, logical::join join, planning_context& context) {
  // In these joins the larger side probes, and thinning it out helps only if it is grouped first.
  const bool thins_left = join.kind == join_kind::inner || join.kind == join_kind::right;
  plan& larger = thins_left ? join.left : join.right;
  plan& smaller = thins_left ? join.right : join.left;
  if (thins_left && is_cheap_to_repeat(larger))
    return node;
  key_pairs keys;
  for (const join_key& key : split_condition(join).keys)
    if (key.left.is_column() && key.right.is_column() && !key.nulls_match &&
        !key.left.type().is_multi_value() && !key.right.type().is_multi_value())
      keys.push_back(thins_left ? std::pair{key.left, key.right} : std::pair{key.right, key.left});
  const std::optional<plan> thinned =
      keys.empty() ? std::nullopt : thinner{smaller, context}.thin(larger, keys, !thins_left);
  if (!thinned)
    return node;
  larger = *thinned;
  smaller = share_in_place(smaller, context.ids);
  return join;
}

} // namespace

plan find_anti_joins(const plan& root, planning_context& context) {
  return rewrite_upwards(root, [&](const plan& node) {
    const auto* filter = node.as<logical::filter>();
    const auto* join = filter ? filter->input.as<logical::join>() : nullptr;
    return join && join->kind == join_kind::left ? as_anti_join(node, *filter, *join, context.statistics)
                                                 : node;
  });
}

plan reduce_build_sides(const plan& root, planning_context& context) {
  return rewrite_upwards(root, [&](const plan& node) {
    const auto* join = node.as<logical::join>();
    return join && join->kind != join_kind::full ? reduce_larger_side(node, *join, context) : node;
  });
}

} // namespace volley
