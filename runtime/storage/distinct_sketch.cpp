#include "runtime/storage/distinct_sketch.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace volley::distinct_sketch {
namespace {

constexpr size_t registers = 256;

} // namespace

void add(std::string& sketch, std::span<const uint64_t> hashes) {
  // The least hash has the most leading zeros, which are slow to count.
  std::array<uint64_t, registers> least{};
  least.fill(UINT64_MAX);
  for (const uint64_t hash : hashes)
    least[hash % registers] = std::min(least[hash % registers], hash);
  sketch.resize(registers);
  for (size_t index = 0; index < registers; ++index)
    if (least[index] != UINT64_MAX)
      sketch[index] =
          std::max(sketch[index], static_cast<char>(std::countl_zero(least[index] | (registers - 1)) + 1));
}

void merge(std::string& sketch, std::string_view other) {
  sketch.resize(registers);
  for (size_t index = 0; index < std::min(registers, other.size()); ++index)
    sketch[index] = std::max(sketch[index], other[index]);
}

double estimate(std::string_view sketch) {
  if (sketch.empty())
    return 0;
  double inverse_sum = 0;
  for (const char rank : sketch)
    inverse_sum += std::ldexp(1.0, -rank);
  constexpr double count = registers;
  constexpr double bias_correction = 0.7213 / (1 + (1.079 / count));
  const double raw = bias_correction * count * count / inverse_sum;
  const auto unused = static_cast<double>(std::ranges::count(sketch, 0));
  return raw <= 2.5 * count && unused > 0 ? count * std::log(count / unused) : raw;
}

} // namespace volley::distinct_sketch
