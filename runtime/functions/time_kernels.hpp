#pragma once

#include "runtime/functions/kernel.hpp"

/// The time functions that dashboards run on every row. They look at a batch's least and greatest time first:
/// rows are stored in time order, so a batch often lies in one bucket and needs no arithmetic at all.
namespace volley {

/// For TIME_FLOOR and TIME_CEIL: time, period, origin and zone. The last two are literals.
std::unique_ptr<kernel> make_rounding_kernel(const expression& call);

/// For TIME_EXTRACT: time, unit and zone. The last two are literals.
std::unique_ptr<kernel> make_extracting_kernel(const expression& call);

} // namespace volley
