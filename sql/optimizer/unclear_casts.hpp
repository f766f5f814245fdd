#pragma once

#include "sql/optimizer/planning_context.hpp"

namespace volley {

/// A file's column stays text if its numbers or dates read in two ways, or carry a unit. A cast would
/// silently make them NULL, and a spreadsheet's days a time in 1970, so this refuses the query and says why.
/// It changes no plan.
plan refuse_unclear_casts(const plan& root, planning_context& context);

} // namespace volley
