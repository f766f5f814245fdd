#pragma once

#include "runtime/operators/stage_context.hpp"

/// GROUP BY, in two halves. Each writing partition groups what fits in its cache, or in an array where the
/// keys are dense, and deals the groups into buckets. Each reading partition then finishes its buckets one by
/// one.
namespace volley {

sink_factory prepare_partial_aggregation(stage_context& stage, schema::Aggregation::Reader plan);
source_factory prepare_final_aggregation(stage_context& stage, uint32_t partial_stage);

} // namespace volley
