#include "sql/binder/decorrelation.hpp"

#include <algorithm>
#include <unordered_map>

/// There are two ways. The cheap one lifts the conditions that read outer columns to the top of the subquery.
/// Where that is not possible, the subquery is computed for every distinct combination of those columns at
/// once: their "domain" is joined in at the leaves, and each operator is kept apart by it.
namespace volley::binding {
namespace {

using logical::join_kind;

/// Knows which parts of a subquery read the outer columns.
class correlation {
public:
  correlation(const plan& outer, const plan& inner) {
    const column_set offered = ids_of(outer.columns());
    for (const plan& node : nodes_of(inner)) {
      dependence found;
      for (const column_id id : columns_read_by(node)) {
        if (offered.contains(id)) {
          found.itself = true;
          read_.insert(id);
        }
      }
      found.at_all = found.itself || std::ranges::any_of(node.inputs(), [&](const plan& input) {
                       return reaches_outside(input);
                     });
      nodes_.emplace(&node.node(), found);
    }
  }

  const column_set& columns() const { return read_; }
  bool reads_outside(const plan& node) const { return nodes_.at(&node.node()).itself; }
  /// Whether it or any operator beneath it does.
  bool reaches_outside(const plan& node) const { return nodes_.at(&node.node()).at_all; }

private:
  struct dependence {
    bool itself = false;
    bool at_all = false;
  };

  column_set read_;
  std::unordered_map<const plan_node*, dependence> nodes_;
};

struct lifted {
  plan rows;
  expression_list conditions;
};

class condition_lifter {
public:
  condition_lifter(const correlation& outside, column_ids& ids) : outside_{outside}, ids_{ids} {}

  std::optional<lifted> lift(const plan& node) const {
    if (!outside_.reaches_outside(node))
      return lifted{node};
    if (const auto* filter = node.as<logical::filter>())
      return lift_filter(*filter);
    if (const auto* join = node.as<logical::join>())
      return lift_join(node, *join);
    if (outside_.reads_outside(node))
      return std::nullopt;
    if (const auto* aggregate = node.as<logical::aggregate>())
      return aggregate->keys.empty() ? std::nullopt : lift_aggregate(*aggregate);
    if (const auto* project = node.as<logical::project>())
      return lift_project(*project);
    if (!node.as<logical::explode>() && !node.as<logical::sort>())
      return std::nullopt;
    std::optional<lifted> input = lift(node.inputs().front());
    if (input)
      input->rows = node.with_inputs(std::array{input->rows});
    return input;
  }

  /// Each equality with the outer row becomes one more key.
  std::optional<lifted> lift_aggregate(logical::aggregate aggregate) const {
    std::optional<lifted> input = lift(aggregate.input);
    if (!input)
      return std::nullopt;
    const column_set own = ids_of(input->rows.columns());
    for (expression& condition : input->conditions) {
      if (!reads_any(condition, own))
        continue;
      const std::optional<join_key> key = as_join_key(condition, outside_.columns(), own);
      if (!key || touches_multi_value(condition) ||
          key->left.type().physical_layout() != key->right.type().physical_layout())
        return std::nullopt;
      aggregate.keys.push_back({ids_.make(key->right.type(), "key"), key->right});
      condition = condition.with_arguments({key->left, aggregate.keys.back().column.reference()});
    }
    aggregate.input = input->rows;
    return lifted{aggregate, input->conditions};
  }

private:
  /// Moves the conjuncts that read outer columns to `conditions`, and returns the others.
  expression_list separate(const expression& condition, expression_list& conditions) const {
    expression_list kept;
    for (const expression& conjunct : conjuncts_of(condition))
      (reads_any(conjunct, outside_.columns()) ? conditions : kept).push_back(conjunct);
    return kept;
  }

  std::optional<lifted> lift_filter(const logical::filter& filter) const {
    std::optional<lifted> input = lift(filter.input);
    if (input)
      input->rows = filtered(input->rows, separate(filter.condition, input->conditions));
    return input;
  }

  std::optional<lifted> lift_project(logical::project project) const {
    const std::optional<lifted> input = lift(project.input);
    if (!input)
      return std::nullopt;
    column_set missing = with_columns_read({}, input->conditions);
    for (const logical::computed_column& computed : project.columns)
      missing.erase(computed.column.id);
    for (const plan_column& column : columns_in(input->rows, missing))
      project.columns.push_back(passed_on(column));
    project.input = input->rows;
    return lifted{project, input->conditions};
  }

  std::optional<lifted> lift_join(const plan& node, logical::join join) const {
    const bool only_left_depends = !outside_.reads_outside(node) && !outside_.reaches_outside(join.right);
    const bool pads_left = join.kind == join_kind::right || join.kind == join_kind::full;
    if (join.kind != join_kind::inner && (!only_left_depends || pads_left))
      return std::nullopt;
    std::optional<lifted> left = lift(join.left);
    const std::optional<lifted> right = lift(join.right);
    if (!left || !right)
      return std::nullopt;
    left->conditions.insert(left->conditions.end(), right->conditions.begin(), right->conditions.end());
    join.left = left->rows;
    join.right = right->rows;
    join.condition = conjunction(separate(join.condition, left->conditions));
    return lifted{join, left->conditions};
  }

  const correlation& outside_;
  column_ids& ids_;
};

/// An operator's rows for every member of the domain.
struct widened {
  plan rows;
  std::vector<plan_column> domain;
};

class domain_pusher {
public:
  /// `domain` gives the distinct values of `originals`, the outer columns.
  domain_pusher(const correlation& outside, plan domain, std::vector<plan_column> originals, column_ids& ids)
      : outside_{outside}, domain_{std::move(domain)}, originals_{std::move(originals)}, ids_{ids} {}

  widened push(const plan& node) {
    if (!outside_.reaches_outside(node)) {
      const plan domain = share(domain_, ids_);
      return {logical::join{node, domain, join_kind::inner, truth_literal(true)}, domain.columns()};
    }
    if (const auto* join = node.as<logical::join>())
      return push_join(*join);
    if (const auto* united = node.as<logical::union_all>())
      return push_union(*united);
    if (const auto* use = node.as<logical::shared>())
      return push_shared(*use);
    if (const auto* limit = node.as<logical::limit>())
      return push_limit(*limit);
    if (const auto* sort = node.as<logical::sort>())
      return push(sort->input);
    if (const auto* aggregate = node.as<logical::aggregate>(); aggregate && aggregate->keys.empty())
      return push_total(*aggregate);
    const widened input = push(node.inputs().front());
    const plan moved = reading(node.with_inputs(std::array{input.rows}), input.domain);
    return {kept_apart(moved, input.domain), input.domain};
  }

private:
  plan reading(const plan& node, const std::vector<plan_column>& domain) const {
    const substitutions inward = by_position(originals_, domain);
    return map_expressions(node, [&](const expression& tree) { return substitute(tree, inward); });
  }

  static plan kept_apart(const plan& node, const std::vector<plan_column>& domain) {
    logical::any_operator operation = node.node().operation;
    for (const plan_column& column : domain) {
      if (auto* project = std::get_if<logical::project>(&operation))
        project->columns.push_back(passed_on(column));
      else if (auto* aggregate = std::get_if<logical::aggregate>(&operation))
        aggregate->keys.push_back(passed_on(column));
      else if (auto* window = std::get_if<logical::window>(&operation))
        window->partition_by.push_back(column.id);
    }
    return operation;
  }

  std::vector<plan_column> new_domain_columns() {
    std::vector<plan_column> columns;
    for (const plan_column& column : originals_)
      columns.push_back(ids_.make(column.type, column.name));
    return columns;
  }

  /// The columns of `original`, then the domain.
  plan push_in_order(const plan& original) {
    const widened pushed = push(original);
    std::vector<plan_column> columns = original.columns();
    columns.insert(columns.end(), pushed.domain.begin(), pushed.domain.end());
    return selected(pushed.rows, columns);
  }

  widened push_union(logical::union_all united) {
    for (plan& input : united.inputs)
      input = push_in_order(input);
    const std::vector<plan_column> domain = new_domain_columns();
    united.columns.insert(united.columns.end(), domain.begin(), domain.end());
    return {united, domain};
  }

  widened push_shared(logical::shared use) {
    use.input = shared_.of(use.input, [&](const plan& input) { return push_in_order(input); });
    const std::vector<plan_column> domain = new_domain_columns();
    use.columns.insert(use.columns.end(), domain.begin(), domain.end());
    return {use, domain};
  }

  widened push_limit(const logical::limit& limit) {
    const auto* sort = limit.input.as<logical::sort>();
    const widened input = push(limit.input);
    const plan_column number = ids_.make(type_kind::bigint, "row number");
    const expression skipped = integer_constant(static_cast<int64_t>(limit.offset));
    expression_list conditions{make_call(op::greater, {number.reference(), skipped})};
    if (limit.count)
      conditions.push_back(
          make_call(op::less_or_equal, {make_call(op::subtract, {number.reference(), skipped}),
                                        integer_constant(static_cast<int64_t>(*limit.count))}));
    const auto order = sort != nullptr ? sort->keys : std::vector<logical::sort_key>{};
    return {filtered(numbered(input.rows, input.domain, order, number), conditions), input.domain};
  }

  /// A member of the domain that has no rows still has a total, so it gets a row that no aggregate counts.
  widened push_total(logical::aggregate total) {
    const widened input = push(total.input);
    const plan_column present = ids_.make(type_kind::boolean, "present");
    const plan domain = share(domain_, ids_);
    total.input = logical::join{domain, with_columns(input.rows, {{present, truth_literal(true)}}),
                                join_kind::left, conjunction(all_alike(domain.columns(), input.domain))};
    const expression is_present = make_call(op::is_not_null, {present.reference()});
    for (logical::aggregate_column& aggregate : total.aggregates) {
      std::optional<expression>& filter = aggregate.call.filter;
      filter = filter ? conjunction({is_present, *filter}) : is_present;
    }
    return {kept_apart(reading(total, domain.columns()), domain.columns()), domain.columns()};
  }

  widened push_join(logical::join join) {
    const bool pads_left = join.kind == join_kind::right || join.kind == join_kind::full;
    const bool needs_right = pads_left || outside_.reaches_outside(join.right);
    const bool needs_left = !needs_right || outside_.reaches_outside(join.left) ||
                            (join.kind != join_kind::inner && join.kind != join_kind::right);
    const widened left = needs_left ? push(join.left) : widened{join.left};
    const widened right = needs_right ? push(join.right) : widened{join.right};
    join.left = left.rows;
    join.right = right.rows;
    if (needs_left && needs_right) {
      expression_list conditions = all_alike(left.domain, right.domain);
      conditions.push_back(join.condition);
      join.condition = conjunction(std::move(conditions));
    }
    const std::vector<plan_column>& domain = pads_left || !needs_left ? right.domain : left.domain;
    const plan joined = reading(join, domain);
    if (join.kind != join_kind::full)
      return {joined, domain};
    const std::vector<plan_column> merged = new_domain_columns();
    computed_columns either;
    for (size_t position = 0; position < merged.size(); ++position)
      either.push_back({merged[position], make_call(op::coalesce, {left.domain[position].reference(),
                                                                   right.domain[position].reference()})});
    return {with_columns(joined, either), merged};
  }

  const correlation& outside_;
  plan domain_;
  std::vector<plan_column> originals_;
  column_ids& ids_;
  shared_rewrites shared_;
};

/// A domain is grouped by whole rows, so the subquery is made to read multi-value columns from arrays.
void pass_multi_values_as_arrays(plan& outer, plan& inner, const column_set& read, column_ids& ids) {
  computed_columns arrays;
  substitutions from_arrays;
  for (const plan_column& column : columns_in(outer, read)) {
    if (!column.type.is_multi_value())
      continue;
    const expression array = make_cast(column.reference(), data_type::list_of(column.type.element()));
    arrays.push_back({ids.make(array.type(), column.name), array});
    from_arrays.emplace(column.id, make_cast(arrays.back().column.reference(), column.type));
  }
  outer = with_columns(outer, arrays);
  inner = rewrite_upwards(inner, [&](const plan& node) {
    return map_expressions(node, [&](const expression& tree) { return substitute(tree, from_arrays); });
  });
}

decorrelated join_through_domain(const plan& outer, const plan& inner, column_ids& ids) {
  const correlation outside{outer, inner};
  const std::vector<plan_column> originals = columns_in(outer, outside.columns());
  const plan other_use = share(outer, ids);
  const substitutions renamed = by_position(outer.columns(), other_use.columns());
  logical::aggregate domain{.input = other_use};
  for (const plan_column& column : originals)
    domain.keys.push_back(passed_on(column_of(other_use, renamed.at(column.id).id())));
  const widened pushed = domain_pusher{outside, domain, originals, ids}.push(inner);
  return {logical::shared{outer, outer.columns()}, pushed.rows, all_alike(originals, pushed.domain)};
}

} // namespace

decorrelated decorrelate(const plan& outer, const plan& inner, column_ids& ids) {
  const correlation outside{outer, inner};
  if (std::optional<lifted> simple = condition_lifter{outside, ids}.lift(inner))
    return {outer, simple->rows, simple->conditions};
  plan offering = outer;
  plan reading = inner;
  pass_multi_values_as_arrays(offering, reading, outside.columns(), ids);
  return join_through_domain(offering, reading, ids);
}

std::optional<plan> join_as_groups(const plan& outer, const plan& inner, column_ids& ids) {
  const auto* project = inner.as<logical::project>();
  const plan& source = project != nullptr ? project->input : inner;
  const auto* found = source.as<logical::aggregate>();
  if (found == nullptr || !found->keys.empty())
    return std::nullopt;
  const correlation outside{outer, source};
  if (outside.reads_outside(source) || !outside.reaches_outside(source))
    return std::nullopt;

  // An outer row with no group must see what each aggregate makes of no rows.
  logical::aggregate total = *found;
  computed_columns counts;
  for (logical::aggregate_column& aggregate : total.aggregates) {
    if (!is_plain_aggregate(aggregate.call) && aggregate.call.function != "AVG")
      return std::nullopt;
    if (aggregate.call.function != "COUNT")
      continue;
    const plan_column count = std::exchange(aggregate.column, ids.make(aggregate.column.type, "count"));
    counts.push_back({count, make_call(op::coalesce, {aggregate.column.reference(), integer_constant(0)})});
  }
  const std::optional<lifted> groups = condition_lifter{outside, ids}.lift_aggregate(std::move(total));
  if (!groups)
    return std::nullopt;
  const plan joined = logical::join{outer, groups->rows, join_kind::left, conjunction(groups->conditions)};
  computed_columns results = project != nullptr ? project->columns : computed_columns{};
  std::erase_if(results, is_passed_on);
  return with_columns(with_columns(joined, counts), results);
}

} // namespace volley::binding
