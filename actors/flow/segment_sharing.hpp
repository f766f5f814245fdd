#pragma once

#include "runtime/execution/execution.hpp"

namespace volley {

/// Shares out a scan, and returns each worker's part. Every node computes the same, whatever the names'
/// order.
///
/// A segment goes to the worker for which their two names hash highest, so it stays in that worker's caches
/// when others come and go. But no worker gets much more than an even share of the rows: what does not fit
/// goes to the segment's next choice, and a large segment is cut between blocks.
std::vector<std::vector<segment_share>> share_segments(schema::TableScan::Reader scan,
                                                       std::span<const std::string> worker_names);

} // namespace volley
