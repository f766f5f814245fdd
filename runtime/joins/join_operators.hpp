#pragma once

#include "runtime/operators/table_scan.hpp"

namespace volley {

/// A step that probes one table, which the stage's partitions build together. If a filter of its keys would
/// let the stage's scan drop rows, it adds that to `join_keys`.
step_factory prepare_probe(stage_context& stage, uint32_t step, scan_hints& hints);

/// Joins two shuffled inputs bucket by bucket, so that neither has to fit in memory.
source_factory prepare_partitioned_join(stage_context& stage, schema::PartitionedJoin::Reader plan);

} // namespace volley
