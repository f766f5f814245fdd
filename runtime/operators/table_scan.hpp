#pragma once

#include "runtime/operators/stage_context.hpp"

namespace volley {

class key_filter;

/// Tells a scan that a later join drops the rows whose value in this column fails the filter.
struct scanned_join_key {
  uint32_t column = 0;
  /// It is filled by the time the stage's preparation is complete.
  std::shared_ptr<const key_filter> filter;
};

/// Each partition takes whole segments while there are any, and then helps with those of the others. Filters
/// run first, each on the rows that the one before has kept, and the other columns are read for the rest
/// only.
source_factory prepare_table_scan(stage_context& stage, schema::TableScan::Reader plan,
                                  std::vector<scanned_join_key> join_keys);

} // namespace volley
