#include "runtime/base/error.hpp"
#include "sql/optimizer/rewriting.hpp"
#include "sql/optimizer/rules.hpp"

#include <algorithm>

namespace volley {
namespace {

using aggregate_columns = std::vector<logical::aggregate_column>;

aggregate_call call_like(const aggregate_call& original, std::string_view function, expression argument) {
  aggregate_call call = make_aggregate_call(function, {std::move(argument)}, false);
  call.distinct = original.distinct;
  call.filter = original.filter;
  return call;
}

bool is_average(const aggregate_call& call) {
  return call.function == "AVG";
}

/// `add` puts an aggregate into the plan and gives its column.
template <class Adder>
expression average_from_parts(const aggregate_call& average, const relation_statistics& rows,
                              const Adder& add) {
  // Integers add faster, and exactly, but their sum must not overflow where their average would not.
  const expression& argument = average.arguments.front();
  const expression summed = rows.range_of_sum(argument) ? argument : make_cast(argument, type_kind::float64);
  const expression sum = make_cast(add(call_like(average, "SUM", summed)), type_kind::float64);
  const expression count = make_cast(add(call_like(average, "COUNT", argument)), type_kind::float64);
  return make_cast(make_call(op::divide, {sum, count}), average.type);
}

/// `columns` are the aggregates or window functions of `changed`, which is a copy of `node`'s operator.
template <class Operator, class Column>
plan with_split_averages(const plan& node, Operator& changed, std::vector<Column>& columns,
                         planning_context& context) {
  substitutions averages;
  for (const Column& original : std::exchange(columns, {})) {
    const auto add = [&](aggregate_call call) {
      Column part = original;
      part.column = context.ids.make(call.type, call.function);
      part.call = std::move(call);
      return columns.emplace_back(std::move(part)).column.reference();
    };
    if (is_average(original.call) && (!original.call.distinct || node.as<logical::window>()))
      averages[original.column.id] =
          average_from_parts(original.call, context.statistics.of(changed.input), add);
    else
      columns.push_back(original);
  }
  return averages.empty() ? node : redefined(changed, node.columns(), averages);
}

/// Aggregates that one pass over the input computes together.
struct branch {
  /// What the distinct aggregates among them read; empty if there is none.
  expression_list distinct_inputs;
  aggregate_columns aggregates;
};

/// Turns COUNT(DISTINCT CASE WHEN c THEN x END) into COUNT(DISTINCT x) FILTER (WHERE c), which keeps x a
/// column.
void move_choice_to_filter(aggregate_call& call) {
  if (call.function != "COUNT" || call.filter || call.arguments.size() != 1)
    return;
  const expression choice = call.arguments.front();
  const expression_list& parts = choice.arguments();
  if (choice.is_call(op::choose) && parts.size() == 3 && parts[1].is_column() && is_null_literal(parts[2]) &&
      !touches_multi_value(choice)) {
    call.filter = parts[0];
    call.arguments = {parts[1]};
  }
}

bool can_be_done_in_parts(const logical::aggregate_column& aggregated) {
  return is_plain_aggregate(aggregated.call) &&
         !std::ranges::any_of(aggregated.call.arguments, touches_multi_value);
}

/// `inner` gets the aggregate's parts, and `outer`, which has its keys already, puts them together. Returns
/// the result.
expression add_in_parts(const logical::aggregate_column& aggregated, logical::aggregate& inner,
                        logical::aggregate& outer, column_ids& ids) {
  const auto& [column, call] = aggregated;
  const plan_column part = ids.make(column.type, column.name);
  const plan_column whole = ids.make(column.type, column.name);
  const bool is_count = call.function == "COUNT";
  inner.aggregates.push_back({part, call});
  outer.aggregates.push_back(
      {whole,
       {.function = is_count ? "SUM" : call.function, .arguments = {part.reference()}, .type = call.type}});
  if (is_count && outer.keys.empty())
    return make_call(op::coalesce, {whole.reference(), expression::literal(0, column.type)});
  return whole.reference();
}

std::vector<branch> branches_of(const aggregate_columns& aggregates) {
  // Each is one more join on top of the others, and the later phases recurse over those.
  constexpr size_t most_distinct_branches = 500;
  std::vector<branch> branches;
  branch others;
  for (logical::aggregate_column aggregated : aggregates) {
    aggregate_call& call = aggregated.call;
    if (!call.distinct || call.arguments.empty() || call.function == "MIN" || call.function == "MAX") {
      call.distinct = false;
      others.aggregates.push_back(std::move(aggregated));
      continue;
    }
    move_choice_to_filter(call);
    const expression_list inputs = inputs_of(call);
    auto found = std::ranges::find(branches, inputs, &branch::distinct_inputs);
    if (found == branches.end())
      found = branches.insert(found, {inputs});
    found->aggregates.push_back(std::move(aggregated));
    if (branches.size() > most_distinct_branches)
      throw query_error{error_category::invalid_input,
                        "One SELECT has DISTINCT aggregates of more than {} different arguments.",
                        most_distinct_branches}
          .hint("Split it into several statements, or use APPROX_COUNT_DISTINCT.");
  }
  // The others can ride along with a single distinct branch, unless that explodes its rows.
  if (branches.size() == 1 && std::ranges::all_of(others.aggregates, can_be_done_in_parts) &&
      !std::ranges::any_of(branches.front().distinct_inputs, touches_multi_value)) {
    aggregate_columns& riders = branches.front().aggregates;
    riders.insert(riders.end(), others.aggregates.begin(), others.aggregates.end());
  } else if (!others.aggregates.empty()) {
    branches.push_back(std::move(others));
  }
  return branches;
}

/// Groups by the keys and the distinct aggregates' inputs, and then by the keys alone.
class two_level_grouping {
public:
  two_level_grouping(const plan& input, column_ids& ids) : ids_{ids}, inner_{.input = input} {}

  plan build(const logical::aggregate& original) && {
    for (const auto& [column, definition] : original.keys)
      outer_.keys.push_back({column, inner_key(definition, column.name)});
    for (const logical::aggregate_column& aggregated : original.aggregates) {
      if (aggregated.call.distinct)
        add_distinct(aggregated);
      else
        finishes_[aggregated.column.id] = add_in_parts(aggregated, inner_, outer_, ids_);
    }
    outer_.input = std::move(inner_);
    return redefined(std::move(outer_), plan{original}.columns(), finishes_);
  }

private:
  expression inner_key(const expression& tree, const std::string& name) {
    const auto known = std::ranges::find(grouped_, tree);
    if (known != grouped_.end())
      return inner_.keys[known - grouped_.begin()].column.reference();
    grouped_.push_back(tree);
    expression definition = tree;
    if (tree.type().is_multi_value()) {
      const plan_column element = ids_.make(tree.type().element(), name);
      inner_.input =
          logical::explode{.input = inner_.input, .source = tree, .element = element, .keep_empty = true};
      definition = element.reference();
    }
    inner_.keys.push_back({ids_.make(definition.type(), name), definition});
    return inner_.keys.back().column.reference();
  }

  void add_distinct(logical::aggregate_column aggregated) {
    aggregate_call& call = aggregated.call;
    for (expression& argument : call.arguments)
      argument = inner_key(argument, aggregated.column.name);
    if (call.filter)
      call.filter = inner_key(*call.filter, "filter");
    if (call.function == "COUNT" && call.arguments.size() > 1) { // It counts the combinations with no NULL.
      expression_list conditions = conjuncts_of(call.filter.value_or(truth_literal(true)));
      for (; call.arguments.size() > 1; call.arguments.pop_back())
        conditions.push_back(make_call(op::is_not_null, {call.arguments.back()}));
      call.filter = conjunction(std::move(conditions));
    }
    call.distinct = false;
    outer_.aggregates.push_back(std::move(aggregated));
  }

  column_ids& ids_;
  logical::aggregate inner_;
  logical::aggregate outer_;
  expression_list grouped_; ///< What each inner key stands for.
  substitutions finishes_;
};

plan in_levels(const plan& grouping, column_ids& ids) {
  const auto& aggregate = *grouping.as<logical::aggregate>();
  const auto is_distinct = [](const logical::aggregate_column& aggregated) {
    return aggregated.call.distinct;
  };
  if (std::ranges::none_of(aggregate.aggregates, is_distinct))
    return grouping;
  return two_level_grouping{aggregate.input, ids}.build(aggregate);
}

/// The same groups over another use of the input, with new ids for the keys. Adds to `same_group` that each
/// of `keys` is the new one.
plan regrouped(const plan& input, const computed_columns& keys, aggregate_columns aggregates, column_ids& ids,
               expression_list& same_group) {
  logical::aggregate part{.input =
                              is_cheap_to_repeat(input) ? copy_with_new_ids(input, ids) : share(input, ids),
                          .aggregates = std::move(aggregates)};
  for (const auto& [column, definition] : keys) {
    const plan_column key = ids.make(column.type, column.name);
    part.keys.push_back({key, definition});
    same_group.push_back(
        expression::call(op::not_distinct, {column.reference(), key.reference()}, type_kind::boolean));
  }
  const substitutions renamed = by_position(input.columns(), part.input.columns());
  return map_expressions(part, [&](const expression& tree) { return substitute(tree, renamed); });
}

/// Each branch finds the same groups, so joining them on their keys puts each group's aggregates in one row.
plan join_branches(const logical::aggregate& aggregate, const std::vector<branch>& branches,
                   column_ids& ids) {
  std::optional<plan> joined;
  for (const branch& next : branches) {
    expression_list same_group;
    const plan groups =
        in_levels(regrouped(aggregate.input, aggregate.keys, next.aggregates, ids, same_group), ids);
    if (joined) {
      joined = logical::join{.left = *joined, .right = groups, .condition = conjunction(same_group)};
      continue;
    }
    computed_columns first = passed_on(groups.columns());
    for (size_t place = 0; place < aggregate.keys.size(); ++place)
      first[place].column = aggregate.keys[place].column;
    joined = projected(groups, std::move(first));
  }
  return *joined;
}

/// Moves the keys that add no groups to `dropped`. One key always stays, as without keys there is always a
/// group.
void drop_determined_keys(computed_columns& keys, substitutions& dropped) {
  substitutions plain_keys;
  column_set plain_ids;
  computed_columns kept;
  const auto keep_or_drop = [&](const logical::computed_column& key) {
    if (!kept.empty() && reads_only(key.definition, plain_ids)) {
      dropped[key.column.id] = substitute(key.definition, plain_keys);
      return;
    }
    kept.push_back(key);
    if (key.definition.is_column()) {
      plain_ids.insert(key.definition.id());
      plain_keys[key.definition.id()] = key.column.reference();
    }
  };
  for (const auto has_form : {&expression::is_column, &expression::is_call, &expression::is_literal})
    for (const logical::computed_column& key : keys)
      if ((key.definition.*has_form)())
        keep_or_drop(key);
  keys = std::move(kept);
}

plan simplify_aggregate(const plan& node, const logical::aggregate& original, planning_context& context) {
  logical::aggregate changed{.input = original.input, .keys = original.keys};
  substitutions dropped;
  drop_determined_keys(changed.keys, dropped);
  column_set key_columns;
  for (const auto& key : changed.keys)
    if (key.definition.is_column())
      key_columns.insert(key.definition.id());
  if (original.aggregates.empty() && !original.keys.empty() && is_unique_on(original.input, key_columns))
    return projected(original.input, original.keys);

  bool has_changed = !dropped.empty();
  for (auto [column, call] : original.aggregates) {
    if (call.function == "COUNT" && call.arguments.size() == 1 && !may_fail(call.arguments.front()) &&
        !context.statistics.of(original.input).bounds(call.arguments.front()).nullable) {
      call.arguments.clear();
      has_changed = true;
    }
    const auto same = std::ranges::find(changed.aggregates, call, &logical::aggregate_column::call);
    if (same == changed.aggregates.end())
      changed.aggregates.push_back({column, call});
    else
      dropped[column.id] = same->column.reference();
  }
  return has_changed || !dropped.empty() ? redefined(std::move(changed), node.columns(), dropped) : node;
}

bool sums_up_partition(const logical::window_column& function, const logical::window& window) {
  const auto reaches_end = [&](const frame_bound& bound) {
    return bound.is_unbounded() ||
           (window.order_by.empty() && function.frame.unit != frame_unit::rows && bound.is_current_row());
  };
  return (is_plain_aggregate(function.call) || is_average(function.call)) &&
         reaches_end(function.frame.start) && reaches_end(function.frame.end) &&
         function.frame.exclusion == frame_exclusion::none &&
         !std::ranges::any_of(function.call.arguments, touches_multi_value);
}

plan join_with_groups(const plan& node, const logical::window& window, planning_context& context) {
  constexpr double least_rows_for_each_group = 16;
  std::vector<plan_column> keys =
      columns_in(window.input, {window.partition_by.begin(), window.partition_by.end()});
  if (!std::ranges::all_of(window.functions,
                           [&](const auto& one) { return sums_up_partition(one, window); }) ||
      std::ranges::any_of(references_to(keys), touches_multi_value))
    return node;
  const relation_statistics& rows = context.statistics.of(window.input);
  const bool has_few_groups = rows.groups(references_to(keys)) * least_rows_for_each_group < rows.rows;
  if (!context.repays_a_stage(rows.rows) || !(has_few_groups || context.settings.always_spill))
    return node;
  aggregate_columns aggregates;
  for (const logical::window_column& function : window.functions)
    aggregates.push_back({function.column, function.call});
  expression_list same_group;
  const plan groups =
      regrouped(window.input, passed_on(keys), std::move(aggregates), context.ids, same_group);
  const plan probing =
      is_cheap_to_repeat(window.input) ? window.input : share_in_place(window.input, context.ids);
  return selected(logical::join{.left = probing, .right = groups, .condition = conjunction(same_group)},
                  node.columns());
}

/// The same grouping of one of the inputs of the union that `grouping` reads, with new ids.
plan group_one_input(logical::aggregate grouping, const plan& input, column_ids& ids) {
  const substitutions renamed = by_position(grouping.input.columns(), input.columns());
  grouping.input = input;
  for (logical::computed_column& key : grouping.keys)
    key.column = ids.make(key.column.type, key.column.name);
  for (logical::aggregate_column& aggregated : grouping.aggregates)
    aggregated.column = ids.make(aggregated.column.type, aggregated.column.name);
  return map_expressions(grouping, [&](const expression& tree) { return substitute(tree, renamed); });
}

plan group_below_union(const plan& node, const logical::aggregate& aggregate, planning_context& context) {
  constexpr double least_rows_for_each_group = 16;
  const auto* project = aggregate.input.as<logical::project>();
  const plan& united = project ? project->input : aggregate.input;
  const auto* both = united.as<logical::union_all>();
  if (!both || !std::ranges::all_of(aggregate.aggregates, can_be_done_in_parts) ||
      std::ranges::any_of(expressions_of(node), touches_multi_value))
    return node;
  const double rows_each = context.statistics.of(united).rows / static_cast<double>(both->inputs.size());
  const bool has_few_groups = context.statistics.of(node).rows * least_rows_for_each_group < rows_each;
  if (!context.repays_a_stage(rows_each) || !(has_few_groups || context.settings.always_spill))
    return node;

  logical::aggregate inner{.input = united};
  logical::aggregate outer;
  for (const auto& [column, definition] : aggregate.keys) {
    inner.keys.push_back({context.ids.make(column.type, column.name), definition});
    outer.keys.push_back({column, inner.keys.back().column.reference()});
  }
  substitutions finishes;
  for (const logical::aggregate_column& aggregated : aggregate.aggregates)
    finishes[aggregated.column.id] = add_in_parts(aggregated, inner, outer, context.ids);
  substitutions computed;
  for (const auto& [column, definition] : project ? project->columns : computed_columns{})
    computed[column.id] = definition;
  const plan parts =
      map_expressions(inner, [&](const expression& tree) { return substitute(tree, computed); });

  logical::union_all groups{.columns = parts.columns()};
  for (const plan& input : both->inputs)
    groups.inputs.push_back(group_one_input(*parts.as<logical::aggregate>(), input, context.ids));
  outer.input = std::move(groups);
  return redefined(std::move(outer), node.columns(), finishes);
}

} // namespace

plan group_union_inputs(const plan& root, planning_context& context) {
  return rewrite_upwards(root, [&](const plan& node) {
    const auto* aggregate = node.as<logical::aggregate>();
    return aggregate ? group_below_union(node, *aggregate, context) : node;
  });
}

plan group_whole_partitions(const plan& root, planning_context& context) {
  return rewrite_upwards(root, [&](const plan& node) {
    const auto* window = node.as<logical::window>();
    return window ? join_with_groups(node, *window, context) : node;
  });
}

plan simplify_aggregates(const plan& root, planning_context& context) {
  return rewrite_upwards(root, [&](const plan& node) {
    const auto* aggregate = node.as<logical::aggregate>();
    return aggregate ? simplify_aggregate(node, *aggregate, context) : node;
  });
}

plan split_averages(const plan& root, planning_context& context) {
  const auto has_average = [](const auto& columns) {
    return std::ranges::any_of(columns, [](const auto& column) { return is_average(column.call); });
  };
  return rewrite_upwards(root, [&](const plan& node) {
    if (const auto* aggregate = node.as<logical::aggregate>();
        aggregate && has_average(aggregate->aggregates)) {
      logical::aggregate changed = *aggregate;
      return with_split_averages(node, changed, changed.aggregates, context);
    }
    if (const auto* window = node.as<logical::window>(); window && has_average(window->functions)) {
      logical::window changed = *window;
      return with_split_averages(node, changed, changed.functions, context);
    }
    return node;
  });
}

plan group_distinct_values(const plan& root, planning_context& context) {
  return rewrite_upwards(root, [&](const plan& node) {
    const auto* aggregate = node.as<logical::aggregate>();
    if (!aggregate ||
        std::ranges::none_of(aggregate->aggregates, [](const auto& one) { return one.call.distinct; }))
      return node;
    const std::vector<branch> branches = branches_of(aggregate->aggregates);
    const plan grouped =
        branches.size() > 1
            ? join_branches(*aggregate, branches, context.ids)
            : in_levels(logical::aggregate{aggregate->input, aggregate->keys, branches.front().aggregates},
                        context.ids);
    return selected(grouped, node.columns());
  });
}

} // namespace volley
