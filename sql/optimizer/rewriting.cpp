#include "sql/optimizer/rewriting.hpp"

#include "runtime/base/error.hpp"

#include <algorithm>

namespace volley {
namespace {

void collect_nodes(const plan& node, std::set<const plan_node*>& seen, std::vector<plan>& nodes) {
  if (!seen.insert(&node.node()).second)
    return;
  for (const plan& input : node.inputs())
    collect_nodes(input, seen, nodes);
  nodes.push_back(node);
}

plan rewrite_upwards(const plan& node, const plan_rewriter& rewrite, shared_rewrites& shared) {
  const plan_rewriter descend = [&](const plan& input) { return rewrite_upwards(input, rewrite, shared); };
  if (node.as<logical::shared>() != nullptr)
    return rewrite(map_inputs(node, [&](const plan& input) { return shared.of(input, descend); }));
  return rewrite(map_inputs(node, descend));
}

template <class Call, class Visitor>
void for_each_input(Call& call, const Visitor& visit) {
  for (auto& argument : call.arguments)
    visit(argument);
  if (call.filter)
    visit(*call.filter);
}

/// `operation` may be const or not, and `visit` gets its expressions likewise.
template <class AnyOperator, class Visitor>
void for_each_expression(AnyOperator& operation, const Visitor& visit) {
  if (auto* filter = std::get_if<logical::filter>(&operation))
    visit(filter->condition);
  if (auto* join = std::get_if<logical::join>(&operation))
    visit(join->condition);
  if (auto* explode = std::get_if<logical::explode>(&operation))
    visit(explode->source);
  if (auto* project = std::get_if<logical::project>(&operation))
    for (auto& computed : project->columns)
      visit(computed.definition);
  if (auto* aggregate = std::get_if<logical::aggregate>(&operation)) {
    for (auto& key : aggregate->keys)
      visit(key.definition);
    for (auto& aggregated : aggregate->aggregates)
      for_each_input(aggregated.call, visit);
  }
  if (auto* window = std::get_if<logical::window>(&operation))
    for (auto& function : window->functions)
      for_each_input(function.call, visit);
}

/// Copies a chain of scans, filters, projections and explodes.
class renumberer {
public:
  explicit renumberer(column_ids& ids) : ids_{ids} {}

  plan copy(const plan& node) {
    logical::any_operator operation =
        map_inputs(node, [&](const plan& input) { return copy(input); }).node().operation;
    for_each_expression(operation, [&](expression& tree) { tree = substitute(tree, renumbered_); });
    if (auto* scan = std::get_if<logical::scan>(&operation))
      renumber(scan->columns);
    else if (auto* values = std::get_if<logical::values>(&operation))
      renumber(values->columns);
    else if (auto* explode = std::get_if<logical::explode>(&operation))
      renumber(*explode);
    else if (auto* project = std::get_if<logical::project>(&operation))
      for (auto& computed : project->columns)
        renumber(computed.column);
    else
      VOLLEY_ASSERT(node.as<logical::filter>());
    return operation;
  }

private:
  void renumber(plan_column& column) {
    auto found = renumbered_.find(column.id);
    if (found == renumbered_.end())
      found = renumbered_.emplace(column.id, ids_.make(column.type, column.name).reference()).first;
    column.id = found->second.id();
  }

  void renumber(std::vector<plan_column>& columns) {
    for (plan_column& column : columns)
      renumber(column);
  }

  void renumber(logical::explode& explode) {
    renumber(explode.element);
    if (explode.ordinal)
      renumber(*explode.ordinal);
  }

  column_ids& ids_;
  substitutions renumbered_;
};

} // namespace

std::vector<plan> nodes_of(const plan& root) {
  std::set<const plan_node*> seen;
  std::vector<plan> nodes;
  collect_nodes(root, seen, nodes);
  return nodes;
}

plan map_inputs(const plan& node, const plan_rewriter& rewrite) {
  std::vector<plan> inputs = node.inputs();
  bool has_changed = false;
  for (plan& input : inputs) {
    plan rewritten = rewrite(input);
    has_changed = has_changed || !is_same_node(rewritten, input);
    input = std::move(rewritten);
  }
  return has_changed ? node.with_inputs(inputs) : node;
}

plan rewrite_upwards(const plan& root, const plan_rewriter& rewrite) {
  shared_rewrites shared;
  return rewrite_upwards(root, rewrite, shared);
}

plan shared_rewrites::of(const plan& input, const plan_rewriter& rewrite) {
  if (const auto found = done_.find(&input.node()); found != done_.end())
    return found->second.second;
  plan rewritten = rewrite(input);
  done_.emplace(&input.node(), std::pair{input, rewritten});
  return rewritten;
}

expression_list expressions_of(const plan& node) {
  expression_list trees;
  for_each_expression(node.node().operation, [&](const expression& tree) { trees.push_back(tree); });
  return trees;
}

expression_list inputs_of(const aggregate_call& call) {
  expression_list trees;
  for_each_input(call, [&](const expression& tree) { trees.push_back(tree); });
  return trees;
}

bool is_plain_aggregate(const aggregate_call& call) {
  return call.function == "COUNT" || call.function == "SUM" || call.function == "MIN" ||
         call.function == "MAX";
}

column_set columns_read_by(const plan& node) {
  column_set ids;
  for_each_expression(node.node().operation, [&](const expression& tree) { add_columns_read(tree, ids); });
  const auto add_order = [&](const std::vector<logical::sort_key>& keys) {
    for (const logical::sort_key& key : keys)
      ids.insert(key.column);
  };
  if (const auto* sort = node.as<logical::sort>())
    add_order(sort->keys);
  if (const auto* window = node.as<logical::window>()) {
    add_order(window->order_by);
    ids.insert(window->partition_by.begin(), window->partition_by.end());
  }
  if (const auto* decode = node.as<logical::decode>())
    ids.insert(decode->ranks.id);
  return ids;
}

plan map_expressions(const plan& node, const std::function<expression(const expression&)>& rewrite) {
  const expression_list original = expressions_of(node);
  expression_list rewritten;
  for (const expression& tree : original)
    rewritten.push_back(rewrite(tree));
  if (rewritten == original)
    return node;
  logical::any_operator operation = node.node().operation;
  auto next = rewritten.begin();
  for_each_expression(operation, [&](expression& tree) { tree = *next++; });
  return operation;
}

bool is_cheap_to_repeat(const plan& node) {
  if (node.as<logical::filter>() || node.as<logical::project>() || node.as<logical::explode>())
    return is_cheap_to_repeat(node.inputs().front());
  return node.as<logical::scan>() || node.as<logical::values>();
}

plan copy_with_new_ids(const plan& original, column_ids& ids) {
  return renumberer{ids}.copy(original);
}

plan share(const plan& input, column_ids& ids) {
  logical::shared use{.input = input};
  for (const plan_column& column : input.columns())
    use.columns.push_back(ids.make(column.type, column.name));
  return use;
}

logical::computed_column passed_on(const plan_column& column) {
  return {column, column.reference()};
}

computed_columns passed_on(const std::vector<plan_column>& columns) {
  computed_columns passed;
  passed.reserve(columns.size());
  for (const plan_column& column : columns)
    passed.push_back(passed_on(column));
  return passed;
}

bool is_passed_on(const logical::computed_column& computed) {
  return computed.definition.is_column() && computed.definition.id() == computed.column.id;
}

plan projected(const plan& input, computed_columns columns) {
  const auto is_unchanged = [](const logical::computed_column& computed, const plan_column& given) {
    return is_passed_on(computed) && computed.column.id == given.id;
  };
  if (std::ranges::equal(columns, input.columns(), is_unchanged))
    return input;
  return logical::project{input, std::move(columns)};
}

plan selected(const plan& input, const std::vector<plan_column>& columns) {
  return projected(input, passed_on(columns));
}

plan redefined(const plan& input, const std::vector<plan_column>& columns, const substitutions& definitions) {
  computed_columns computed;
  computed.reserve(columns.size());
  for (const plan_column& column : columns)
    computed.push_back({column, substitute(column.reference(), definitions)});
  return projected(input, std::move(computed));
}

plan filtered(const plan& input, const expression_list& conditions) {
  if (conditions.empty())
    return input;
  return logical::filter{input, conjunction(without_repeats(conditions))};
}

plan no_rows(std::vector<plan_column> columns) {
  return logical::values{.columns = std::move(columns)};
}

bool has_column(const plan& node, column_id id) {
  return std::ranges::find(node.columns(), id, &plan_column::id) != node.columns().end();
}

const plan_column& column_of(const plan& node, column_id id) {
  const auto found = std::ranges::find(node.columns(), id, &plan_column::id);
  VOLLEY_ASSERT(found != node.columns().end());
  return *found;
}

std::vector<plan_column> columns_in(const plan& node, const column_set& ids) {
  std::vector<plan_column> found;
  for (const plan_column& column : node.columns())
    if (ids.contains(column.id))
      found.push_back(column);
  return found;
}

bool is_unique_on(const plan& node, const column_set& ids) {
  if (const auto* aggregate = node.as<logical::aggregate>())
    return std::ranges::all_of(aggregate->keys, [&](const auto& key) { return ids.contains(key.column.id); });
  if (const auto* project = node.as<logical::project>()) {
    column_set sources;
    for (const auto& [column, definition] : project->columns)
      if (ids.contains(column.id) && definition.is_column())
        sources.insert(definition.id());
    return is_unique_on(project->input, sources);
  }
  if (const auto* values = node.as<logical::values>())
    return values->rows.size() <= 1;
  if (const auto* limit = node.as<logical::limit>())
    return (limit->count && *limit->count <= 1) || is_unique_on(limit->input, ids);
  const bool keeps_rows = node.as<logical::filter>() != nullptr || node.as<logical::sort>() != nullptr;
  return keeps_rows && is_unique_on(node.inputs().front(), ids);
}

logical::join mirrored(const logical::join& join) {
  logical::join swapped{join.right, join.left, join.kind, join.condition};
  if (join.kind == logical::join_kind::left)
    swapped.kind = logical::join_kind::right;
  if (join.kind == logical::join_kind::right)
    swapped.kind = logical::join_kind::left;
  return swapped;
}

bool matches_at_most_once(const logical::join& join) {
  column_set keys;
  for (const join_key& key : split_condition(join).keys)
    if (key.right.is_column() && !key.right.type().is_multi_value())
      keys.insert(key.right.id());
  return is_unique_on(join.right, keys);
}

} // namespace volley
