#include "sql/binder/grouping.hpp"

#include <algorithm>

namespace volley::binding {
namespace {

bool holds(const std::vector<uint32_t>& set, uint32_t position) {
  return std::ranges::find(set, position) != set.end();
}

} // namespace

expression grouping::add_aggregate(const aggregate_call& call) {
  const auto found = std::ranges::find(aggregates_, call, &logical::aggregate_column::call);
  if (found != aggregates_.end())
    return found->column.reference();
  aggregates_.push_back({explode_.ids.make(call.type, call.function), call});
  syntax::check_list_length(aggregates_.size(), "aggregates");
  return aggregates_.back().column.reference();
}

expression grouping::without_finalizing(const expression& output) {
  for (const auto& [column, call] : aggregates_)
    if (output == column.reference())
      return add_aggregate(volley::without_finalizing(call));
  return output;
}

expression grouping::add_indicator(std::vector<uint32_t> positions) {
  if (sets_.size() == 1)
    return integer_constant(0);
  const auto found = std::ranges::find(indicators_, positions, &indicator::positions);
  if (found != indicators_.end())
    return found->column.reference();
  indicators_.push_back({explode_.ids.make(type_kind::bigint, "GROUPING"), std::move(positions)});
  return indicators_.back().column.reference();
}

plan grouping::apply(plan input) const {
  expression_list definitions;
  for (const key& next : keys_)
    definitions.push_back(explode_(input, next.definition));

  if (sets_.size() == 1) {
    logical::aggregate groups{.input = input, .aggregates = aggregates_};
    for (size_t position = 0; position < keys_.size(); ++position)
      groups.keys.push_back({keys_[position].column, definitions[position]});
    return groups;
  }

  // Every set has a copy of each column.
  column_set read = with_columns_read({}, definitions);
  for (const logical::aggregate_column& aggregate : aggregates_)
    read = with_columns_read(std::move(read), inputs_of(aggregate.call));
  input = selected(input, columns_in(input, read));
  constexpr size_t most_copies = 1'000'000;
  if (sets_.size() * (read.size() + keys_.size() + aggregates_.size() + indicators_.size()) > most_copies)
    throw query_error{error_category::invalid_input, "The {} grouping sets have more than {} columns in all.",
                      sets_.size(), most_copies}
        .hint("Each has every key and aggregate, and the columns that those read. List fewer sets.");

  logical::union_all united;
  for (const std::vector<uint32_t>& set : sets_)
    united.inputs.push_back(one_of_several_sets(input, definitions, set));
  for (const key& next : keys_)
    united.columns.push_back(next.column);
  for (const logical::aggregate_column& aggregate : aggregates_)
    united.columns.push_back(aggregate.column);
  for (const indicator& next : indicators_)
    united.columns.push_back(next.column);
  return united;
}

/// Gives every key, then the aggregates, then the indicators.
plan grouping::one_of_several_sets(const plan& input, const expression_list& definitions,
                                   const std::vector<uint32_t>& set) const {
  column_ids& ids = explode_.ids;
  logical::aggregate groups{.input = share(input, ids)};
  computed_columns outputs;
  for (uint32_t position = 0; position < keys_.size(); ++position) {
    const plan_column column = ids.make(keys_[position].column.type, keys_[position].column.name);
    if (holds(set, position))
      groups.keys.push_back({column, definitions[position]});
    outputs.push_back({column, holds(set, position) ? column.reference() : null_literal(column.type)});
  }
  for (const auto& [column, call] : aggregates_) {
    groups.aggregates.push_back({ids.make(column.type, column.name), call});
    outputs.push_back(passed_on(groups.aggregates.back().column));
  }
  for (const auto& [column, positions] : indicators_) {
    int64_t absent_bits = 0;
    for (const uint32_t position : positions)
      absent_bits = (absent_bits * 2) + (holds(set, position) ? 0 : 1);
    outputs.push_back({ids.make(column.type, column.name), integer_constant(absent_bits)});
  }
  const substitutions renamed = by_position(input.columns(), groups.input.columns());
  return projected(map_expressions(groups, [&](const expression& tree) { return substitute(tree, renamed); }),
                   std::move(outputs));
}

} // namespace volley::binding
