#include "sql/optimizer/rewriting.hpp"
#include "sql/optimizer/rules.hpp"

#include <algorithm>

namespace volley {
namespace {

/// Those of `items` whose places hold a needed column in `columns`.
template <class Item>
std::vector<Item> at_needed_places(const std::vector<Item>& items, const std::vector<plan_column>& columns,
                                   const column_set& needed) {
  std::vector<Item> kept;
  for (size_t place = 0; place < columns.size(); ++place)
    if (needed.contains(columns[place].id))
      kept.push_back(items[place]);
  return kept;
}

template <class Item>
std::vector<Item> only_needed(const std::vector<Item>& items, const column_set& needed) {
  std::vector<Item> kept;
  for (const Item& item : items)
    if (needed.contains(item.column.id))
      kept.push_back(item);
  return kept;
}

/// Whether the join gives each left row exactly once, and nothing else that is needed.
bool is_idle(const logical::join& join, const column_set& needed) {
  if (join.kind == logical::join_kind::mark)
    return !needed.contains(join.mark.id);
  return (join.kind == logical::join_kind::left || join.kind == logical::join_kind::single) &&
         columns_in(join.right, needed).empty() && matches_at_most_once(join);
}

/// `node` over its old inputs, without the work that gives columns that are not needed.
plan trimmed(const plan& node, const column_set& needed) {
  if (const auto* scan = node.as<logical::scan>())
    return logical::scan{scan->source, columns_in(node, needed), scan->unpruned, scan->ranked};
  if (const auto* external = node.as<logical::external>())
    return logical::external{external->input, columns_in(node, needed)};
  if (const auto* project = node.as<logical::project>())
    return logical::project{project->input, only_needed(project->columns, needed)};
  if (const auto* aggregate = node.as<logical::aggregate>()) {
    logical::aggregate kept{aggregate->input, aggregate->keys, only_needed(aggregate->aggregates, needed)};
    if (kept.keys.empty() && kept.aggregates.empty())
      return logical::values{.rows = {{}}};
    return kept;
  }
  if (const auto* window = node.as<logical::window>()) {
    logical::window kept = *window;
    kept.functions = only_needed(window->functions, needed);
    return kept.functions.empty() ? trimmed(window->input, needed) : std::move(kept);
  }
  if (const auto* both = node.as<logical::union_all>()) {
    logical::union_all kept{.columns = columns_in(node, needed)};
    for (const plan& input : both->inputs)
      kept.inputs.push_back(
          logical::project{input, passed_on(at_needed_places(input.columns(), both->columns, needed))});
    return kept;
  }
  const auto* join = node.as<logical::join>();
  return join && is_idle(*join, needed) ? trimmed(join->left, needed) : node;
}

/// Works from the root down. A shared input must give what any of its uses needs, so a first pass finds that
/// out.
class column_pruner {
public:
  plan prune_all(const plan& root) {
    const std::vector<plan> nodes = nodes_of(root);
    const column_set outputs = ids_of(root.columns());
    if (std::ranges::any_of(nodes, [](const plan& node) { return node.as<logical::shared>() != nullptr; })) {
      prune(root, outputs);
      // In this order all the uses of an input are seen before it.
      for (auto node = nodes.rbegin(); node != nodes.rend(); ++node)
        if (const auto found = shared_needs_.find(&node->node()); found != shared_needs_.end())
          prune(*node, column_set{found->second});
    }
    knows_shared_needs_ = true;
    return selected(prune(root, outputs), root.columns());
  }

private:
  plan prune(const plan& original, const column_set& needed) {
    const plan node = trimmed(original, needed);
    if (const auto* use = node.as<logical::shared>())
      return prune_use(node, *use, needed);
    if (node.as<logical::union_all>())
      return map_inputs(node, [&](const plan& input) {
        return selected(prune(input, ids_of(input.columns())), input.columns());
      });
    const auto* project = node.as<logical::project>();
    column_set read = columns_read_by(node);
    if (project)
      return projected(prune(project->input, read), project->columns);
    if (!node.as<logical::aggregate>())
      read.insert(needed.begin(), needed.end());
    return map_inputs(node, [&](const plan& input) { return prune(input, read); });
  }

  plan prune_use(const plan& node, const logical::shared& use, const column_set& needed) {
    column_set& given = shared_needs_[&use.input.node()];
    if (!knows_shared_needs_) {
      given.merge(ids_of(at_needed_places(use.input.columns(), use.columns, needed)));
      return node;
    }
    const plan input = shared_.of(use.input, [&](const plan& whole) {
      return selected(prune(whole, given), columns_in(whole, given));
    });
    return logical::shared{input, at_needed_places(use.columns, use.input.columns(), given)};
  }

  bool knows_shared_needs_ = false;
  std::map<const plan_node*, column_set> shared_needs_;
  shared_rewrites shared_;
};

} // namespace

plan prune_columns(const plan& root, planning_context& /*context*/) {
  return column_pruner{}.prune_all(root);
}

plan share_in_place(const plan& input, column_ids& ids) {
  const plan use = share(input, ids);
  return redefined(use, input.columns(), by_position(input.columns(), use.columns()));
}

plan inline_shared(const plan& root, planning_context& context) {
  std::map<const plan_node*, size_t> uses;
  for (const plan& node : nodes_of(root))
    if (const auto* use = node.as<logical::shared>())
      ++uses[&use->input.node()];
  if (uses.empty())
    return root;

  shared_rewrites shared;
  const plan_rewriter rewrite = [&](const plan& node) -> plan {
    const auto* use = node.as<logical::shared>();
    if (!use)
      return map_inputs(node, rewrite);
    plan input = shared.of(use->input, rewrite);
    if (uses.at(&use->input.node()) > 1) {
      if (!is_cheap_to_repeat(input))
        return logical::shared{input, use->columns};
      input = copy_with_new_ids(input, context.ids);
    }
    return redefined(input, use->columns, by_position(use->columns, input.columns()));
  };
  return rewrite(root);
}

} // namespace volley
