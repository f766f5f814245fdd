#include "sql/optimizer/rewriting.hpp"
#include "sql/optimizer/rules.hpp"

#include <algorithm>

namespace volley {
namespace {

/// Whether the operator gives the same rows whatever the order of its input.
bool ignores_order(const plan& node) {
  if (const auto* aggregate = node.as<logical::aggregate>())
    return std::ranges::all_of(aggregate->aggregates,
                               [](const auto& one) { return is_plain_aggregate(one.call); });
  return node.as<logical::sort>() || node.as<logical::join>() || node.as<logical::window>();
}

/// One projection in place of several, where all but the lowest only pick columns.
plan merge_projections(const plan& node) {
  const auto* upper = node.as<logical::project>();
  if (!upper ||
      !std::ranges::all_of(upper->columns, [](const auto& one) { return one.definition.is_column(); }))
    return node;
  const plan input = merge_projections(upper->input);
  const auto* lower = input.as<logical::project>();
  if (!lower)
    return node;
  const substitutions definitions = definitions_of(lower->columns);
  logical::project merged{lower->input, upper->columns};
  for (logical::computed_column& computed : merged.columns)
    computed.definition = definitions.at(computed.definition.id());
  return merged;
}

/// Limit(Sort(Project(x))) => Project(Limit(Sort(x))), for the columns that are not keys: only the rows that
/// are kept need them.
plan project_after_top_rows(const plan& node, const logical::limit& limit, const logical::sort& sort) {
  const plan input = merge_projections(sort.input);
  const auto* project = input.as<logical::project>();
  if (!project || !limit.count)
    return node;
  const column_set keys = columns_read_by(limit.input);
  computed_columns early;
  substitutions late;
  column_set carried;
  for (const logical::computed_column& computed : project->columns) {
    if (keys.contains(computed.column.id) || !computed.definition.is_call()) {
      early.push_back(computed);
    } else {
      late.emplace(computed.column.id, computed.definition);
      add_columns_read(computed.definition, carried);
    }
  }
  if (late.empty())
    return node;
  for (const logical::computed_column& computed : early)
    carried.erase(computed.column.id);
  for (const plan_column& column : columns_in(project->input, carried))
    early.push_back(passed_on(column));
  const plan sorted = logical::sort{projected(project->input, std::move(early)), sort.keys};
  return redefined(logical::limit{sorted, limit.offset, limit.count}, node.columns(), late);
}

plan push_limit(const plan& node) {
  const auto& limit = *node.as<logical::limit>();
  if (limit.count == 0)
    return no_rows(node.columns());
  if (const auto* project = limit.input.as<logical::project>())
    return logical::project{push_limit(logical::limit{project->input, limit.offset, limit.count}),
                            project->columns};
  if (const auto* sort = limit.input.as<logical::sort>())
    return project_after_top_rows(node, limit, *sort);
  return node;
}

} // namespace

plan without_order(const plan& node) {
  if (const auto* sort = node.as<logical::sort>())
    return without_order(sort->input);
  return node.as<logical::project>() || node.as<logical::filter>() ? map_inputs(node, without_order) : node;
}

plan push_limits(const plan& root, planning_context& /*context*/) {
  return rewrite_upwards(root, [](const plan& node) {
    if (node.as<logical::limit>())
      return push_limit(node);
    return ignores_order(node) ? map_inputs(node, without_order) : node;
  });
}

} // namespace volley
