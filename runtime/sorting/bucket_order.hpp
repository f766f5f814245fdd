#pragma once

#include "runtime/memory/buffer.hpp"

#include <cstdint>
#include <vector>

namespace volley {

/// A stable counting sort of rows by their buckets.
struct bucket_order {
  /// It reuses the memory of the last call, which is likely to be in the cache.
  void sort(std::span<const uint16_t> buckets, size_t bucket_count);

  bool was_ordered() const { return rows.empty(); }

  /// Where each bucket starts in the order, and last, the number of rows.
  std::vector<uint32_t> starts;
  /// Empty if the rows were in order already.
  buffer<uint32_t> rows;
};

} // namespace volley
