#pragma once

#include "runtime/base/time_interval.hpp"

#include <span>
#include <vector>

/// Sets of times, as lists of intervals.
namespace volley {

/// The same times in order, with no interval that is empty and no two that touch.
std::vector<time_interval> merge_intervals(std::vector<time_interval> intervals);

/// What is left of `whole`. `removed` must be as `merge_intervals` gives them.
std::vector<time_interval> subtract_intervals(time_interval whole, std::span<const time_interval> removed);

} // namespace volley
