#pragma once

#include "runtime/memory/buffer.hpp"

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace volley {

/// A weighted sample of numbers, in levels: each number at level `i` stands for 2^`i`. A level that reaches
/// 2^(`size_bits` + 1) is sorted, and every other number moves up. Until then the sketch is exact.
class quantile_sketch {
public:
  static constexpr uint8_t least_size_bits = 1;
  static constexpr uint8_t default_size_bits = 7;
  static constexpr uint8_t most_size_bits = 15;

  explicit quantile_sketch(uint8_t size_bits) : size_bits_{size_bits} {}
  static quantile_sketch of(std::string_view bytes);

  /// NaN is left out.
  void add(double number) {
    if (std::isnan(number))
      return;
    min_ = std::min(min_, number);
    max_ = std::max(max_, number);
    newest_.push_back(number);
    if (newest_.size() >= level_capacity()) [[unlikely]]
      compact();
  }

  void merge(std::string_view bytes);

  uint64_t count() const;

  /// For each fraction, the least number that so many do not exceed. NaN if it is empty.
  std::vector<double> quantiles(std::span<const double> fractions) const;
  /// How many numbers are less than `bound`.
  uint64_t count_below(double bound) const;

  std::string to_bytes() const;
  std::string describe() const;
  size_t size_bytes() const;

private:
  size_t level_capacity() const { return size_t{2} << size_bits_; }
  size_t level_count() const { return upper_levels_.size() + 1; }
  const buffer<double>& level(size_t height) const {
    return height == 0 ? newest_ : upper_levels_[height - 1];
  }
  buffer<double>& writable_level(size_t height);
  void compact();

  uint8_t size_bits_;
  double min_ = INFINITY;
  double max_ = -INFINITY;
  uint64_t coin_ = 0; ///< Decides which half moves up, so that errors cancel out.
  buffer<double> newest_;
  std::vector<buffer<double>> upper_levels_;
};

} // namespace volley
