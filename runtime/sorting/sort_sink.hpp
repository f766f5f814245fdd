#pragma once

#include "runtime/operators/scan_hints.hpp"
#include "runtime/operators/stage_context.hpp"
#include "runtime/sorting/row_order.hpp"

namespace volley {

std::vector<order_key> read_order(capnp::List<schema::SortKey>::Reader keys);

/// Each frame that it writes is one sorted run.
sink_factory prepare_sort(stage_context& stage, schema::Sort::Reader plan, scan_hints& hints);

} // namespace volley
