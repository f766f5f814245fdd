#pragma once

#include "runtime/kernels/integers.hpp"
#include "runtime/kernels/selection.hpp"

namespace volley {

/// A bitmap of a join's integer keys, small enough to stay in the cache, which lets a scan drop rows early.
/// It is exact if the keys lie close together. Otherwise they are hashed, and a few other keys pass too.
class key_filter {
public:
  /// Leaves it unfilled if so many keys would not fit.
  void prepare(kernels::extremes keys, size_t key_count);
  bool is_filled() const { return !bits_.empty(); }

  /// Each key must lie within the extremes.
  void add(std::span<const int64_t> keys);

  /// The positions of the keys that may have been added.
  buffer<uint32_t> select(std::span<const int64_t> keys) const;

private:
  buffer<uint64_t> bits_;
  kernels::bit_positions positions_;
};

} // namespace volley
