#pragma once

#include "runtime/operators/operator.hpp"
#include "runtime/operators/stage_context.hpp"
#include "runtime/sorting/row_order.hpp"

namespace volley {

/// Takes an ingestion's sorted runs as they come, and gives the rows of one segment at a time. Their writer
/// puts them in order.
source_factory prepare_segment_rows(const stage_context& stage, std::vector<order_key> keys,
                                    size_t rows_per_segment);

} // namespace volley
