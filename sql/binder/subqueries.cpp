#include "sql/binder/subqueries.hpp"

#include "sql/binder/decorrelation.hpp"

namespace volley::binding {
namespace {

using logical::join_kind;

bool gives_exactly_one_row(const plan& node) {
  if (const auto* project = node.as<logical::project>())
    return gives_exactly_one_row(project->input);
  const auto* aggregate = node.as<logical::aggregate>();
  const auto* values = node.as<logical::values>();
  return (aggregate != nullptr && aggregate->keys.empty()) || (values != nullptr && values->rows.size() == 1);
}

expression all_of(expression_list conditions, const expression& last) {
  for (const expression& conjunct : conjuncts_of(last))
    conditions.push_back(conjunct);
  return conjunction(std::move(conditions));
}

/// Joins in what tells whether an equality is NULL for some row of `inner`, and returns that test. Counting
/// saves trying every pair of rows.
expression join_null_counts(plan& outer, const plan& inner, const join_key& key, column_ids& ids) {
  const plan_column rows = ids.make(type_kind::bigint, "rows");
  const plan_column known = ids.make(type_kind::bigint, "known");
  const logical::aggregate counts{.input = inner,
                                  .aggregates = {{rows, make_aggregate_call("COUNT", {}, false)},
                                                 {known, make_aggregate_call("COUNT", {key.right}, false)}}};
  outer = logical::join{outer, counts, join_kind::inner, truth_literal(true)};
  return disjunction({make_call(op::less, {known.reference(), rows.reference()}),
                      conjunction({make_call(op::greater, {rows.reference(), integer_constant(0)}),
                                   make_call(op::is_null, {key.left})})});
}

} // namespace

plan join_scalar(const plan& outer, const plan& subquery, column_ids& ids) {
  if (std::optional<plan> grouped = join_as_groups(outer, subquery, ids))
    return *grouped;
  const decorrelated parts = decorrelate(outer, subquery, ids);
  const bool always_matches = parts.conditions.empty() && gives_exactly_one_row(parts.inner);
  return logical::join{parts.outer, parts.inner, always_matches ? join_kind::inner : join_kind::single,
                       conjunction(parts.conditions)};
}

plan join_lateral(const logical::join& join, column_ids& ids) {
  if (join.kind == join_kind::inner)
    if (const std::optional<plan> grouped = join_as_groups(join.left, join.right, ids))
      return filtered(*grouped, conjuncts_of(join.condition));
  const decorrelated parts = decorrelate(join.left, join.right, ids);
  return logical::join{parts.outer, parts.inner, join.kind, all_of(parts.conditions, join.condition),
                       join.mark};
}

plan join_any(const plan& outer, const plan& subquery, const expression& comparison,
              const plan_column& result, column_ids& ids) {
  const decorrelated parts = decorrelate(outer, subquery, ids);
  const expression is_true = all_of(parts.conditions, comparison);
  const expression is_null = all_of(parts.conditions, make_call(op::is_null, {comparison}));

  const plan first = share(parts.inner, ids);
  const plan_column matched = ids.make(type_kind::boolean, "matched");
  plan joined =
      logical::join{parts.outer, first, join_kind::mark,
                    substitute(is_true, by_position(parts.inner.columns(), first.columns())), matched};

  const plan second = share(parts.inner, ids);
  const substitutions in_second = by_position(parts.inner.columns(), second.columns());
  const std::optional<join_key> key =
      as_join_key(substitute(is_true, in_second), ids_of(parts.outer.columns()), ids_of(second.columns()));
  expression is_unknown;
  if (key && parts.conditions.empty() && !touches_multi_value(comparison)) {
    is_unknown = join_null_counts(joined, second, *key, ids);
  } else {
    const plan_column unknown = ids.make(type_kind::boolean, "unknown");
    joined = logical::join{joined, second, join_kind::mark, substitute(is_null, in_second), unknown};
    is_unknown = unknown.reference();
  }
  const expression null_if_unknown = conjunction({is_unknown, null_literal(data_type{type_kind::boolean})});
  return with_columns(joined, {{result, disjunction({matched.reference(), null_if_unknown})}});
}

plan for_existence(const plan& subquery) {
  const auto* limit = subquery.as<logical::limit>();
  const auto* aggregate = subquery.as<logical::aggregate>();
  const bool is_idle = subquery.as<logical::project>() || subquery.as<logical::sort>() ||
                       (limit != nullptr && limit->offset == 0 && limit->count != 0U) ||
                       (aggregate != nullptr && !aggregate->keys.empty());
  return is_idle ? for_existence(subquery.inputs().front()) : subquery;
}

} // namespace volley::binding
