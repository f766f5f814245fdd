#include "sql/optimizer/statistics.hpp"

#include "runtime/formats/input_description.hpp"
#include "runtime/time/period.hpp"
#include "sql/optimizer/selectivity.hpp"

#include <algorithm>
#include <cmath>

namespace volley {
namespace {

constexpr double guessed_bytes = 24;
constexpr double guessed_elements = 3;
constexpr double guessed_null_share = 0.05;
/// Rounding cannot carry a product of doubles from below this to past 2^63.
constexpr double safe_integer = 0x1p62;

double width_of(const integer_range& range) {
  return static_cast<double>(range.max) - static_cast<double>(range.min) + 1;
}

double as_number(const value& number) {
  return number.is_real() ? number.real() : static_cast<double>(number.integer());
}

bool is_fixed_size(const data_type& type) {
  return type.physical_layout() == layout::integers || type.physical_layout() == layout::reals;
}

bool is_rank(const aggregate_call& call) {
  return call.function == "ROW_NUMBER" || call.function == "RANK" || call.function == "DENSE_RANK";
}

/// A column of which only the type is known.
column_statistics guessed_column(const data_type& type, double rows) {
  column_statistics guess{.domain = rows, .origin_rows = rows, .null_share = guessed_null_share};
  if (!is_fixed_size(type))
    guess.bytes = guessed_bytes;
  if (type.kind() == type_kind::list)
    guess.elements = guessed_elements;
  if (type.kind() == type_kind::boolean)
    guess.domain = 2;
  return guess;
}

/// Brings the estimates into line with the certain bounds.
void fit_to_bounds(column_statistics& column) {
  if (!column.bounds.nullable)
    column.null_share = 0;
  if (const auto& range = column.bounds.range) {
    column.domain = std::min(column.domain, width_of(*range));
    column.spread = {static_cast<double>(range->min), static_cast<double>(range->max)};
  }
}

column_statistics stored_column(const table& source, const plan_column& column) {
  const double rows = std::max(1.0, static_cast<double>(source.rows));
  column_statistics result = guessed_column(column.type, rows);
  const table_column* stored = source.find_column(column.name);
  if (stored == nullptr)
    return result;
  result.bounds.nullable = stored->null_rows > 0 || column.type.is_multi_value();
  result.null_share = static_cast<double>(stored->null_rows) / rows;
  result.elements = std::max(1.0, static_cast<double>(stored->values) / rows);
  if (stored->distinct_values > 0)
    result.domain = std::clamp(stored->distinct_values, 1.0, rows * result.elements);
  if (!is_fixed_size(column.type))
    result.bytes = static_cast<double>(stored->plain_bytes) / rows;
  else if (compare_as_values(stored->type, column.type) && !stored->min.is_null() && !stored->max.is_null()) {
    if (column.type.physical_layout() == layout::integers)
      result.bounds.range = {stored->min.integer(), stored->max.integer()};
    else if (std::isfinite(as_number(stored->max) - as_number(stored->min)))
      result.spread = {as_number(stored->min), as_number(stored->max)};
  }
  fit_to_bounds(result);
  return result;
}

relation_statistics of_scan(const logical::scan& scan) {
  const auto rows = static_cast<double>(scan.source->rows);
  relation_statistics result{.rows = rows, .max_rows = rows};
  for (const plan_column& column : scan.columns)
    result.columns.emplace(column.id, stored_column(*scan.source, column));
  for (const auto& [id, ranking] : scan.ranked)
    if (const auto found = result.columns.find(id); found != result.columns.end()) {
      found->second.ranks_of = ranking;
      found->second.bytes = sizeof(int64_t) * found->second.elements;
    }
  return result;
}

relation_statistics of_unknown_rows(const std::vector<plan_column>& columns, double rows) {
  relation_statistics result{.rows = std::max(1.0, rows)};
  for (const plan_column& column : columns)
    result.columns.emplace(column.id, guessed_column(column.type, result.rows));
  return result;
}

relation_statistics of_external(const logical::external& external) {
  relation_statistics result = of_unknown_rows(external.columns, external.input.estimated_rows);
  const fact_map facts = input_format::parse(external.input.input_format).facts;
  for (const plan_column& column : external.columns) {
    if (const auto found = facts.find(column.name);
        found != facts.end() && found->second.bounds(column.type)) {
      column_statistics& known = result.columns.at(column.id);
      known.bounds = {integer_range{found->second.least, found->second.greatest}, found->second.has_nulls};
      fit_to_bounds(known);
    }
  }
  return result;
}

relation_statistics of_values(const logical::values& values) {
  relation_statistics result = of_unknown_rows(values.columns, static_cast<double>(values.rows.size()));
  result.max_rows = static_cast<double>(values.rows.size());
  for (size_t place = 0; place < values.columns.size(); ++place)
    result.columns.at(values.columns[place].id).bounds.nullable =
        values.columns[place].type.is_multi_value() ||
        std::ranges::any_of(values.rows, [&](const value::list& row) { return row[place].is_null(); });
  return result;
}

relation_statistics of_shared(const logical::shared& use, const relation_statistics& input) {
  relation_statistics result{.rows = input.rows, .max_rows = input.max_rows};
  for (size_t place = 0; place < use.columns.size(); ++place)
    result.columns.emplace(use.columns[place].id, input.columns.at(use.input.columns()[place].id));
  return result;
}

relation_statistics of_project(const logical::project& project, const relation_statistics& input) {
  relation_statistics result{.rows = input.rows, .max_rows = input.max_rows};
  for (const auto& [column, definition] : project.columns)
    result.columns.emplace(column.id, input.of(definition));
  return result;
}

relation_statistics of_explode(const logical::explode& explode, relation_statistics rows) {
  const column_statistics source = rows.of(explode.source);
  column_statistics element = guessed_column(explode.element.type, source.domain);
  element.ranks_of = source.ranks_of;
  rows.columns.emplace(explode.element.id, element);
  if (explode.ordinal)
    rows.columns.emplace(explode.ordinal->id, guessed_column(explode.ordinal->type, source.elements));
  rows.rows *= source.elements;
  rows.max_rows = std::numeric_limits<double>::infinity();
  return rows;
}

column_statistics aggregated_column(const aggregate_call& call, const relation_statistics& input,
                                    bool has_keys, double groups) {
  column_statistics result = guessed_column(call.type, groups);
  if (call.function == "COUNT") {
    const bool counts_elements = std::ranges::any_of(call.arguments, touches_multi_value);
    result.bounds.nullable = false;
    result.domain = std::min(groups, std::sqrt(2 * input.rows));
    if (input.max_rows < safe_integer && !counts_elements)
      result.bounds.range = {0, static_cast<int64_t>(input.max_rows)};
    return result;
  }
  const bool is_extreme = call.function == "MIN" || call.function == "MAX";
  if ((!is_extreme && call.function != "SUM") || call.arguments.front().type().is_multi_value())
    return result;
  const column_statistics argument = input.of(call.arguments.front());
  if (is_extreme)
    result = argument;
  else if (call.type.is_integral())
    result.bounds.range = input.range_of_sum(call.arguments.front());
  result.bounds.nullable = argument.bounds.nullable || !has_keys || call.filter;
  return result;
}

relation_statistics of_aggregate(const logical::aggregate& aggregate, const relation_statistics& input) {
  const bool has_keys = !aggregate.keys.empty();
  relation_statistics result{.max_rows = has_keys ? input.max_rows : 1};
  expression_list keys;
  for (const auto& [column, definition] : aggregate.keys) {
    keys.push_back(definition);
    result.columns.emplace(column.id, input.of(definition));
  }
  result.rows = input.groups(keys);
  for (const auto& [column, call] : aggregate.aggregates)
    result.columns.emplace(column.id, aggregated_column(call, input, has_keys, result.rows));
  return result;
}

void make_nullable(const plan& side, relation_statistics& joined) {
  for (const plan_column& column : side.columns()) {
    column_statistics& padded = joined.columns.at(column.id);
    padded.bounds.nullable = true;
    padded.null_share = std::max(padded.null_share, guessed_null_share);
  }
}

relation_statistics of_join(const logical::join& join, const relation_statistics& left_rows,
                            const relation_statistics& right_rows) {
  using enum logical::join_kind;
  const join_estimate estimate = estimate_join(join, left_rows, right_rows);
  if (join.kind == semi || join.kind == anti || join.kind == mark) {
    relation_statistics result = left_rows;
    if (join.kind == mark)
      result.columns[join.mark.id] = {.bounds = {integer_range{0, 1}, false}, .domain = 2};
    else
      result.rows *= join.kind == semi ? estimate.matched_share : std::max(0.1, 1 - estimate.matched_share);
    return result;
  }
  relation_statistics result = all_pairs(left_rows, right_rows);
  result.rows = estimate.matches;
  if (join.kind == inner)
    return result;
  if (join.kind != right) {
    make_nullable(join.right, result);
    result.rows = join.kind == single ? left_rows.rows : std::max(result.rows, left_rows.rows);
  }
  if (join.kind == right || join.kind == full) {
    make_nullable(join.left, result);
    result.rows = std::max(result.rows, right_rows.rows);
  }
  result.max_rows =
      join.kind == single ? left_rows.max_rows : result.max_rows + left_rows.max_rows + right_rows.max_rows;
  return result;
}

/// For a column that holds the values of both.
column_statistics either_of(column_statistics first, column_statistics second) {
  if (first.always_null)
    std::swap(first, second);
  first.bounds.nullable = first.bounds.nullable || second.bounds.nullable;
  if (second.always_null)
    return first;
  if (first.bounds.range && second.bounds.range)
    first.bounds.range = {std::min(first.bounds.range->min, second.bounds.range->min),
                          std::max(first.bounds.range->max, second.bounds.range->max)};
  else
    first.bounds.range.reset();
  if (first.ranks_of != second.ranks_of)
    first.ranks_of.reset();
  first.domain = std::max(first.domain, second.domain);
  first.bytes = std::max(first.bytes, second.bytes);
  first.spread.reset();
  fit_to_bounds(first);
  return first;
}

relation_statistics of_union(const logical::union_all& both, plan_statistics& statistics) {
  relation_statistics result{.rows = 0, .max_rows = 0};
  for (const plan& input : both.inputs) {
    const relation_statistics& part = statistics.of(input);
    result.rows += part.rows;
    result.max_rows += part.max_rows;
    for (size_t place = 0; place < both.columns.size(); ++place) {
      const column_statistics& added = part.columns.at(input.columns()[place].id);
      if (const auto [column, is_first] = result.columns.emplace(both.columns[place].id, added); !is_first)
        column->second = either_of(column->second, added);
    }
  }
  return result;
}

relation_statistics of_limit(const logical::limit& limit, relation_statistics rows) {
  rows.rows -= static_cast<double>(limit.offset);
  if (limit.count)
    rows.max_rows = std::min(rows.max_rows, static_cast<double>(*limit.count));
  return rows;
}

relation_statistics of_decode(const logical::decode& decode, relation_statistics rows) {
  column_statistics text = rows.columns.at(decode.ranks.id);
  text.ranks_of.reset();
  text.bytes = guessed_bytes;
  rows.columns.emplace(decode.text.id, text);
  return rows;
}

relation_statistics of_window(const logical::window& window, relation_statistics rows) {
  for (const logical::window_column& function : window.functions) {
    column_statistics result = guessed_column(function.column.type, rows.rows);
    if (is_rank(function.call) && rows.max_rows < safe_integer)
      result.bounds = {integer_range{1, std::max<int64_t>(1, static_cast<int64_t>(rows.max_rows))}, false};
    fit_to_bounds(result);
    rows.columns.emplace(function.column.id, result);
  }
  return rows;
}

/// How many periods of a TIME_FLOOR the times span.
std::optional<double> periods_spanned(const expression& call, const column_statistics& times) {
  constexpr double day_millis = 86'400'000;
  constexpr double days_in_month = 30.4;
  if (!call.is_call("TIME_FLOOR") || !times.spread || !call.arguments()[1].constant().is_text())
    return std::nullopt;
  const std::optional<period> step = period::parse(call.arguments()[1].constant().text());
  if (!step)
    return std::nullopt;
  const double days = (static_cast<double>(step->months) * days_in_month) +
                      static_cast<double>((step->weeks * 7) + step->days);
  const double millis = std::max(1.0, (days * day_millis) + static_cast<double>(step->millis));
  return ((times.spread->max - times.spread->min) / millis) + 1;
}

} // namespace

value_bounds relation_statistics::bounds(const expression& tree) const {
  if (tree.is_column())
    return columns.at(tree.id()).bounds;
  return bounds_of(tree, [&](column_id id) { return columns.at(id).bounds; });
}

column_statistics relation_statistics::of(const expression& tree) const {
  if (tree.is_column())
    return columns.at(tree.id());
  column_statistics result = guessed_column(tree.type(), rows);
  result.bounds = bounds(tree);
  result.always_null = is_null_literal(tree);
  double combinations = 1;
  for (const column_id id : tree.column_ids()) {
    const column_statistics& read = columns.at(id);
    combinations *= read.domain;
    result.origin_rows = std::max(result.origin_rows, read.origin_rows);
    if (tree.type().physical_layout() == layout::lists)
      result.elements = std::max(result.elements, read.elements);
  }
  result.domain = std::min(combinations, tree.type().kind() == type_kind::boolean ? 2 : result.origin_rows);
  if (tree.is_call("TIME_FLOOR"))
    result.domain =
        std::min(result.domain, periods_spanned(tree, of(tree.arguments().front())).value_or(result.domain));
  fit_to_bounds(result);
  return result;
}

double relation_statistics::groups(const expression_list& keys) const {
  double combinations = 1;
  double largest = 1;
  for (const expression& key : keys) {
    const column_statistics column = of(key);
    const double values = column.domain + (column.bounds.nullable ? 1 : 0);
    combinations = std::min(combinations * values, rows * rows);
    largest = std::max(largest, values);
  }
  // How many of the combinations rows thrown at random would hit.
  const double hit = -combinations * std::expm1(-rows / combinations);
  return std::min(rows, std::max(largest, hit));
}

double relation_statistics::row_bytes(const column_set& ids) const {
  double bytes = 0;
  for (const auto& [id, column] : columns)
    bytes += ids.contains(id) ? column.bytes : 0;
  return bytes;
}

std::optional<integer_range> relation_statistics::range_of_sum(const expression& argument) const {
  if (!argument.type().is_integral() || argument.type().is_multi_value() || max_rows >= safe_integer)
    return std::nullopt;
  const std::optional<integer_range> each = bounds(argument).range;
  const auto count = static_cast<int64_t>(max_rows);
  integer_range sum;
  if (!each || __builtin_mul_overflow(std::min<int64_t>(0, each->min), count, &sum.min) ||
      __builtin_mul_overflow(std::max<int64_t>(0, each->max), count, &sum.max))
    return std::nullopt;
  return sum;
}

relation_statistics all_pairs(const relation_statistics& left, const relation_statistics& right) {
  relation_statistics result = left;
  result.columns.insert(right.columns.begin(), right.columns.end());
  result.rows *= right.rows;
  result.max_rows = std::max(1.0, left.max_rows) * std::max(1.0, right.max_rows);
  return result;
}

const relation_statistics& plan_statistics::of(const plan& node) {
  if (const auto found = known_.find(&node.node()); found != known_.end())
    return found->second.second;
  relation_statistics derived = derive(node);
  derived.rows = std::max(1.0, std::min({derived.rows, derived.max_rows, safe_integer}));
  return known_.emplace(&node.node(), std::pair{node, std::move(derived)}).first->second.second;
}

relation_statistics plan_statistics::derive(const plan& node) {
  if (const auto* scan = node.as<logical::scan>())
    return of_scan(*scan);
  if (const auto* external = node.as<logical::external>())
    return of_external(*external);
  if (const auto* values = node.as<logical::values>())
    return of_values(*values);
  if (const auto* use = node.as<logical::shared>())
    return of_shared(*use, of(use->input));
  if (const auto* filter = node.as<logical::filter>())
    return after_filter(of(filter->input), filter->condition);
  if (const auto* project = node.as<logical::project>())
    return of_project(*project, of(project->input));
  if (const auto* explode = node.as<logical::explode>())
    return of_explode(*explode, of(explode->input));
  if (const auto* aggregate = node.as<logical::aggregate>())
    return of_aggregate(*aggregate, of(aggregate->input));
  if (const auto* join = node.as<logical::join>())
    return of_join(*join, of(join->left), of(join->right));
  if (const auto* both = node.as<logical::union_all>())
    return of_union(*both, *this);
  if (const auto* limit = node.as<logical::limit>())
    return of_limit(*limit, of(limit->input));
  if (const auto* decode = node.as<logical::decode>())
    return of_decode(*decode, of(decode->input));
  if (const auto* window = node.as<logical::window>())
    return of_window(*window, of(window->input));
  return of(std::get<logical::sort>(node.node().operation).input);
}

} // namespace volley
