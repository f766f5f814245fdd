#pragma once

#include "runtime/operators/stage_context.hpp"

namespace volley {

/// Cuts the order of a stage's sorted runs into ranges that fit in the cache, or into segments. The
/// partitions take the ranges in turn and sort each, and those outside the offset and the limit are never
/// read.
source_factory prepare_sorted_merge(stage_context& stage, schema::SortedMerge::Reader plan);

} // namespace volley
