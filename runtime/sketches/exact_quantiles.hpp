#pragma once

#include <span>

namespace volley {

/// The value `fraction` of the way through the numbers in order, between two of them if need be. There is at
/// least one, and they are left sorted.
double interpolated_quantile(std::span<double> numbers, double fraction);

/// The position, among `count` sorted values, of the first that at least `fraction` of them do not exceed.
size_t quantile_position(size_t count, double fraction);

} // namespace volley
