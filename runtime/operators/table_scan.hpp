#pragma once

#include "runtime/operators/scan_hints.hpp"
#include "runtime/operators/stage_context.hpp"

namespace volley {

/// Each partition takes whole segments while there are any, and then helps with those of the others. Filters
/// run first, each on the rows that the one before has kept, and the other columns are read for the rest
/// only.
source_factory prepare_table_scan(stage_context& stage, schema::TableScan::Reader plan, scan_hints hints);

} // namespace volley
