#include "runtime/sorting/bucket_order.hpp"

#include <numeric>

namespace volley {

void bucket_order::sort(std::span<const uint16_t> buckets, size_t bucket_count) {
  starts.assign(bucket_count + 1, 0);
  rows.clear();
  if (std::ranges::is_sorted(buckets)) {
    for (size_t bucket = 0; bucket <= bucket_count; ++bucket)
      starts[bucket] = std::ranges::lower_bound(buckets, bucket) - buckets.begin();
    return;
  }
  uint32_t* const counts = starts.data() + 1;
#pragma GCC unroll 4
  for (const uint16_t bucket : buckets)
    ++counts[bucket];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  std::vector<uint32_t> cursors = starts;
  rows.resize(buckets.size());
  uint32_t* const next = cursors.data();
  uint32_t* const order = rows.data();
#pragma GCC unroll 4
  for (size_t row = 0; row < buckets.size(); ++row)
    order[next[buckets[row]]++] = row;
}

} // namespace volley
