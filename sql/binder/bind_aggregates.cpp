#include "sql/binder/expression_binder.hpp"

#include <algorithm>

namespace volley::binding {
namespace {

using syntax::frame_edge;

bool any_holds_aggregate(const std::vector<syntax::expression>& written, const scope& names) {
  return std::ranges::any_of(written, [&](const auto& part) { return holds_aggregate(part, names); });
}

/// Adds the queries whose columns it reads. A subquery, or an unknown name, counts for the innermost.
void collect_levels(const syntax::expression& written, const scope& names, std::set<const scope*>& levels) {
  if (written.subquery)
    levels.insert(&names);
  if (is_name(written)) {
    const scope* const level = resolve(written, names).level;
    levels.insert(level != nullptr ? level : &names);
  }
  for (const syntax::expression& operand : written.operands)
    collect_levels(operand, names, levels);
  if (!written.clauses)
    return;
  if (written.clauses->filter)
    collect_levels(*written.clauses->filter, names, levels);
  for (const syntax::order_item& item : written.clauses->order_by)
    collect_levels(item.key, names, levels);
}

/// An aggregate sums up the rows of the innermost query whose columns it reads.
const scope* owner_of(const syntax::expression& aggregate, const scope& names) {
  std::set<const scope*> levels;
  if (names.outer != nullptr)
    collect_levels(aggregate, names, levels);
  for (const scope* level = &names; level != nullptr; level = level->outer)
    if (levels.contains(level))
      return level;
  return &names;
}

/// `COUNT(DISTINCT a, b)`, which only the optimizer understands.
aggregate_call count_distinct_rows(expression_list arguments) {
  aggregate_call made = make_aggregate_call("COUNT", {arguments.front()}, true);
  made.arguments = std::move(arguments);
  return made;
}

} // namespace

bool holds_aggregate(const syntax::window& written, const scope& names) {
  return any_holds_aggregate(written.partition_by, names) ||
         std::ranges::any_of(written.order_by,
                             [&](const auto& item) { return holds_aggregate(item.key, names); });
}

bool holds_aggregate(const syntax::expression& written, const scope& names) {
  const syntax::call_clauses* clauses = written.clauses.get();
  if (clauses != nullptr && clauses->over) {
    if (holds_aggregate(*clauses->over, names) ||
        (clauses->filter && holds_aggregate(*clauses->filter, names)))
      return true;
  } else if (written.kind == syntax::form::call && is_aggregate_function(written.text)) {
    return owner_of(written, names) == &names;
  }
  return any_holds_aggregate(written.operands, names);
}

expression expression_binder::bind_aggregate(const syntax::expression& written) {
  const scope& names = *owner_of(written, place_.names);
  if (names.groups == nullptr && &names != &place_.names)
    throw invalid(written.span,
                  "Aggregate [{}] reads only columns of an outer query, which is not grouped here.",
                  written.text)
        .hint("It sums up the rows of that query. Give that a GROUP BY, even an empty one: GROUP BY ().");
  if (names.groups == nullptr)
    throw invalid(written.span, "Aggregate [{}] is not allowed in {}.", written.text, place_.name)
        .hint("Filter groups with HAVING, or compute the aggregate in a subquery.");
  const scope ungrouped{.columns = names.columns, .outer = names.outer, .items = names.items};
  expression_binder arguments{queries_, {"another aggregate", ungrouped, *names.beneath_groups}};
  return names.groups->add_aggregate(arguments.bind_aggregate_call(written));
}

aggregate_call expression_binder::bind_aggregate_call(const syntax::expression& written) {
  const syntax::call_clauses plain;
  const syntax::call_clauses& clauses = written.clauses ? *written.clauses : plain;
  std::string function = written.text;
  if (clauses.star && function != "COUNT")
    throw invalid(written.span, "Only COUNT takes [*].").hint("Give [{}] a column.", function);
  if (function == "COUNT" && !clauses.star && written.operands.empty())
    throw invalid(written.span, "COUNT needs an argument.").hint("COUNT(*) counts rows.");
  const bool needs_window = is_window_function(function);
  if (needs_window ? clauses.filter || !clauses.order_by.empty() : clauses.ignore_nulls)
    throw invalid(written.span, "Function [{}] does not take {}.", function,
                  needs_window ? "FILTER or an ORDER BY of its own" : "IGNORE NULLS");

  expression_list arguments = bind_all(written.operands);
  if (needs_window)
    return make_window_call(function, std::move(arguments), clauses.distinct, queries_.calls());
  if (aggregate_reads_time(function))
    arguments.push_back(bind_time_column(written));
  std::vector<aggregate_order> order;
  for (const syntax::order_item& item : clauses.order_by)
    order.push_back({bind(item.key), item.descending, !item.nulls_last});
  const bool estimates = function == "COUNT" && clauses.distinct && arguments.size() == 1 &&
                         queries_.settings().approximate_distinct_counts;
  const bool counts_rows = function == "COUNT" && clauses.distinct && arguments.size() > 1 && !clauses.over;
  aggregate_call made =
      counts_rows ? count_distinct_rows(std::move(arguments))
                  : make_aggregate_call(estimates ? "APPROX_COUNT_DISTINCT" : function, std::move(arguments),
                                        clauses.distinct && !estimates, queries_.calls(), std::move(order));
  if (clauses.filter)
    made.filter = bind_condition(*clauses.filter);
  return made;
}

expression expression_binder::bind_time_column(const syntax::expression& written) {
  const std::vector<named_column>& columns = place_.names.columns;
  const auto found = std::ranges::find(columns, time_column, &named_column::name);
  if (found == columns.end())
    throw invalid(written.span, "Aggregate [{}] needs the column [__time], which is not here.", written.text)
        .hint("Name the time yourself: {}_BY(value, time).", written.text);
  return bind({.kind = syntax::form::column_at, .span = written.span, .constant = found - columns.begin()});
}

expression expression_binder::bind_grouping(const syntax::expression& written) {
  constexpr size_t most_keys = 63;
  if (place_.names.groups == nullptr || written.operands.empty() || written.operands.size() > most_keys)
    throw invalid(written.span, "GROUPING takes 1 to {} keys of the query's GROUP BY.", most_keys)
        .hint("It belongs in SELECT, HAVING or ORDER BY.");
  std::vector<uint32_t> positions;
  for (const syntax::expression& operand : written.operands) {
    const std::optional<uint32_t> key = find_key(operand, place_.names);
    if (!key)
      throw invalid(operand.span, "This argument of GROUPING is not a key.")
          .hint("Write it as GROUP BY does.");
    positions.push_back(*key);
  }
  return place_.names.groups->add_indicator(std::move(positions));
}

expression expression_binder::bind_window_function(const syntax::expression& written) {
  if (place_.windows == nullptr)
    throw invalid(written.span, "A window function is not allowed in {}.", place_.name)
        .hint("Compute it in a subquery, and use its column here.");
  if (!is_window_function(written.text) && !is_aggregate_function(written.text))
    refuse_name(invalid(written.span, "[{}] is not a window function or an aggregate.", written.text),
                written.text, window_function_names(), "Only those take OVER.");
  const syntax::window window = complete_window(*written.clauses->over);

  expression_binder inside{queries_, {"another window function", place_.names, place_.beneath}};
  logical::window_column function{.call = inside.bind_aggregate_call(written),
                                  .frame = bind_frame(window),
                                  .ignore_nulls = written.clauses->ignore_nulls};
  window_keys keys{.partition_by = inside.bind_all(window.partition_by)};
  std::vector<data_type> order_types;
  for (const syntax::order_item& item : window.order_by) {
    keys.order_by.push_back({inside.bind(item.key), item.descending, item.nulls_last});
    order_types.push_back(keys.order_by.back().key.type());
  }
  check_frame(function.frame, order_types);
  return place_.beneath.add_window(std::move(keys), std::move(function), queries_.ids());
}

/// Fills in what it takes from a named window, which may in turn build on an earlier one.
syntax::window expression_binder::complete_window(const syntax::window& written) const {
  size_t visible_windows = place_.windows->size();
  syntax::window whole = written;
  while (!whole.base.empty()) {
    const auto visible = std::span{*place_.windows}.first(visible_windows);
    const auto named = std::ranges::find(visible, whole.base, &syntax::named_window::name);
    if (named == visible.end())
      throw invalid(whole.span, "There is no window [{}].", whole.base)
          .hint("Define it after HAVING: WINDOW {} AS (...).", whole.base);
    const syntax::window& base = named->definition;
    if (!whole.partition_by.empty() || (!whole.order_by.empty() && !base.order_by.empty()) ||
        (whole.frame && base.frame))
      throw invalid(whole.span, "This window changes what it takes from [{}].", whole.base)
          .hint("It may only add an ORDER BY or a frame where the named window has none.");
    whole.partition_by = base.partition_by;
    if (whole.order_by.empty())
      whole.order_by = base.order_by;
    if (!whole.frame)
      whole.frame = base.frame;
    whole.base = base.base;
    visible_windows = named - visible.begin();
  }
  return whole;
}

window_frame expression_binder::bind_frame(const syntax::window& written) {
  if (!written.frame)
    return {};
  const auto& [unit, start, end, exclusion] = *written.frame;
  if (start.edge == frame_edge::unbounded_following || end.edge == frame_edge::unbounded_preceding ||
      start.edge > end.edge)
    throw invalid(written.span, "This frame cannot end where it does, given where it starts.")
        .hint(
            "The order is UNBOUNDED PRECEDING, n PRECEDING, CURRENT ROW, n FOLLOWING, UNBOUNDED FOLLOWING.");
  return {unit, bind_frame_bound(start, unit), bind_frame_bound(end, unit), exclusion};
}

frame_bound expression_binder::bind_frame_bound(const syntax::frame_bound& written, frame_unit unit) {
  if (!written.offset)
    return {written.edge == frame_edge::current_row ? value{0} : value{}};
  const syntax::interval_unit interval = written.offset->interval;
  if (interval != syntax::interval_unit::none && unit != frame_unit::range)
    throw invalid(written.offset->span, "An interval can only measure a RANGE frame.")
        .hint("ROWS and GROUPS take a number.");
  expression distance = queries_.bind_constant(*written.offset, "a frame");
  if (!distance.type().is_numeric() || is_null_literal(distance) || compare(distance.constant(), 0) < 0)
    throw invalid(written.offset->span, "A frame's distance must be a number that is not negative.")
        .hint("PRECEDING and FOLLOWING give its direction.");
  if (distance.type().kind() == type_kind::decimal)
    distance = make_cast(distance, distance.type().scale() == 0 ? type_kind::bigint : type_kind::float64);
  if (written.edge == frame_edge::preceding)
    distance = call(op::negate, {distance});
  return {distance.constant(), interval == syntax::interval_unit::months};
}

} // namespace volley::binding
