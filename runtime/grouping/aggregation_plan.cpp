#include "runtime/grouping/aggregation_plan.hpp"

#include "runtime/columns/serialization.hpp"
#include "runtime/storage/ranking.hpp"

#include <bit>

namespace volley {
namespace {

/// A bucket's groups should fit in the processor's cache.
constexpr unsigned bucket_group_bits = 14;
constexpr unsigned fewest_bucket_bits = 6;
constexpr unsigned most_bucket_bits = 10;
constexpr uint64_t most_dense_words = uint64_t{1} << 28U;

} // namespace

std::vector<grouping_key> read_keys(query_resources& query,
                                    capnp::List<schema::Aggregation::Input>::Reader plan) {
  std::vector<grouping_key> keys;
  for (const auto key : plan) {
    const auto bounds = key.getBounds();
    grouping_key& added =
        keys.emplace_back(grouping_key{read(key.getType()), {.nullable = bounds.getNullable()}});
    if (bounds.isRange()) {
      added.bounds.range = {bounds.getRange().getMin(), bounds.getRange().getMax()};
    } else if (bounds.isRanksOf()) {
      const auto ranks = static_cast<int64_t>(query.find_ranking(bounds.getRanksOf()).size());
      added.bounds.range = {0, std::max<int64_t>(ranks - 1, 0)};
    }
  }
  return keys;
}

planned_aggregate read_aggregate(schema::Aggregation::Aggregate::Reader plan, bool has_keys) {
  planned_aggregate planned{.spec = {.function = plan.getFunction(),
                                     .constants = read_all(plan.getConstants()),
                                     .result_type = read(plan.getResultType())}};
  for (const auto argument : plan.getArguments()) {
    planned.arguments.push_back(argument.getColumn());
    planned.spec.argument_types.push_back(read(argument.getType()));
  }
  if (plan.getFilterColumn() >= 0)
    planned.filter_column = plan.getFilterColumn();
  planned.spec.may_stay_empty = !has_keys || planned.filter_column || planned.arguments.empty() ||
                                plan.getArguments()[0].getBounds().getNullable();
  return planned;
}

aggregation_plan::aggregation_plan(query_resources& query, schema::Aggregation::Reader plan)
    : packing{read_keys(query, plan.getKeys())}, estimated_rows{plan.getEstimatedRows()},
      estimated_groups{plan.getEstimatedGroups()} {
  for (const auto key : plan.getKeys())
    key_columns.push_back(key.getColumn());
  for (const auto aggregate : plan.getAggregates())
    aggregates.push_back(read_aggregate(aggregate, !key_columns.empty()));
  if (key_columns.empty())
    return;

  // An array pays for every word that could occur, so there must not be many more of those than rows.
  const uint64_t domain = packing.domain().value_or(UINT64_MAX);
  if (domain <= most_dense_words && static_cast<double>(domain) <= std::max(4 * estimated_rows, 1024.0)) {
    const auto domain_bits = static_cast<unsigned>(std::bit_width(domain - 1));
    range_shift = std::max(domain_bits, bucket_group_bits + most_bucket_bits) - most_bucket_bits;
    // A few groups that each hold many rows are work for every partition.
    if (std::ranges::any_of(make_accumulators(),
                            [](const auto& each) { return each->variable_bytes().has_value(); }))
      range_shift = std::min(*range_shift, std::max(domain_bits, fewest_bucket_bits) - fewest_bucket_bits);
    bucket_count = ((domain - 1) >> *range_shift) + 1;
    return;
  }
  // Estimates err, and too many buckets cost little, since the reader takes small ones together.
  constexpr double fewest_buckets = 1U << fewest_bucket_bits;
  const double wanted = std::max(estimated_groups, estimated_rows / 4) / (1U << bucket_group_bits);
  bucket_count = std::bit_ceil(
      static_cast<uint32_t>(std::clamp<double>(wanted, fewest_buckets, 1U << most_bucket_bits)));
}

std::vector<std::unique_ptr<accumulator>> aggregation_plan::make_accumulators() const {
  std::vector<std::unique_ptr<accumulator>> made;
  made.reserve(aggregates.size());
  for (const planned_aggregate& aggregate : aggregates)
    made.push_back(make_accumulator(aggregate.spec));
  return made;
}

} // namespace volley
