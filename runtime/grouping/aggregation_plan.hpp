#pragma once

#include "runtime/aggregates/accumulator.hpp"
#include "runtime/grouping/key_packing.hpp"
#include "runtime/operators/stage_context.hpp"

namespace volley {

struct planned_aggregate {
  accumulator_spec spec;
  std::vector<uint32_t> arguments;
  std::optional<uint32_t> filter_column;
};

planned_aggregate read_aggregate(schema::Aggregation::Aggregate::Reader plan, bool has_keys);
std::vector<grouping_key> read_keys(query_resources& query,
                                    capnp::List<schema::Aggregation::Input>::Reader plan);

/// What both halves of an aggregation agree on. It depends only on the plan, so every worker finds the same.
///
/// Between the halves flow the packed keys, then a column of states for each aggregate.
struct aggregation_plan {
  aggregation_plan(query_resources& query, schema::Aggregation::Reader plan);

  std::vector<std::unique_ptr<accumulator>> make_accumulators() const;

  std::vector<uint32_t> key_columns;
  key_packing packing;
  std::vector<planned_aggregate> aggregates;
  double estimated_rows;
  double estimated_groups;
  uint32_t bucket_count = 1;
  /// If set, a key's bucket is its one word shifted right by this, and otherwise it follows from its hash.
  std::optional<unsigned> range_shift;
};

} // namespace volley
