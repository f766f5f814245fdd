#pragma once

#include "runtime/operators/stage_context.hpp"

/// The sources that only hand rows on.
namespace volley {

source_factory prepare_values(stage_context& stage, schema::Values::Reader plan);
source_factory prepare_stream();
source_factory prepare_external_scan(stage_context& stage, schema::ExternalScan::Reader plan);
/// Helps to build a ranking, and gives no rows.
source_factory prepare_ranking(stage_context& stage, uint32_t number);

} // namespace volley
