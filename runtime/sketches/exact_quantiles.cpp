#include "runtime/sketches/exact_quantiles.hpp"

#include "runtime/sorting/word_sort.hpp"

#include <algorithm>
#include <cmath>

namespace volley {

double interpolated_quantile(std::span<double> numbers, double fraction) {
  const auto not_numbers = std::ranges::partition(numbers, [](double real) { return !std::isnan(real); });
  sort_reals({numbers.begin(), not_numbers.begin()});
  const double position = fraction * static_cast<double>(numbers.size() - 1);
  const auto below = static_cast<size_t>(position);
  const double weight = position - static_cast<double>(below);
  if (weight == 0 || numbers[below] == numbers[below + 1])
    return numbers[below];
  return ((1 - weight) * numbers[below]) + (weight * numbers[below + 1]);
}

size_t quantile_position(size_t count, double fraction) {
  const auto total = static_cast<double>(count);
  // Multiplying may round up, as 0.07 * 100 does. Dividing gives the very double that was written.
  const auto nearest = static_cast<size_t>(std::round(fraction * total));
  return nearest > 0 && static_cast<double>(nearest) / total >= fraction ? nearest - 1 : nearest;
}

} // namespace volley
