#pragma once

#include <cstdint>
#include <limits>

namespace volley {

/// Epoch milliseconds from `start` up to, but not including, `end`. By default, all of time.
struct time_interval {
  int64_t start = std::numeric_limits<int64_t>::min();
  int64_t end = std::numeric_limits<int64_t>::max();

  bool contains(int64_t time) const { return start <= time && time < end; }
  bool covers(const time_interval& other) const { return start <= other.start && other.end <= end; }
  bool overlaps(const time_interval& other) const { return start < other.end && other.start < end; }
  bool operator==(const time_interval&) const = default;
};

} // namespace volley
