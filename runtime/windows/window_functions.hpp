#pragma once

#include "runtime/grouping/aggregation_plan.hpp"
#include "runtime/windows/sorted_window.hpp"

namespace volley {

struct window_function {
  planned_aggregate call;
  window_frame frame;
  bool distinct = false;
  bool ignore_nulls = false;
};

/// The function's value for each row, in the window's order.
column evaluate(const window_function& function, sorted_window& window);

} // namespace volley
