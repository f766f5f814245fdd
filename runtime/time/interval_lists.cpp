#include "runtime/time/interval_lists.hpp"

#include <algorithm>

namespace volley {

std::vector<time_interval> merge_intervals(std::vector<time_interval> intervals) {
  std::ranges::sort(intervals, {}, &time_interval::start);
  std::vector<time_interval> merged;
  for (const time_interval& next : intervals) {
    if (next.start >= next.end)
      continue;
    if (!merged.empty() && next.start <= merged.back().end)
      merged.back().end = std::max(merged.back().end, next.end);
    else
      merged.push_back(next);
  }
  return merged;
}

std::vector<time_interval> subtract_intervals(time_interval whole, std::span<const time_interval> removed) {
  std::vector<time_interval> left;
  for (const time_interval& gap : removed) {
    if (!gap.overlaps(whole))
      continue;
    if (whole.start < gap.start)
      left.push_back({whole.start, gap.start});
    whole.start = gap.end;
    if (whole.start >= whole.end)
      return left;
  }
  left.push_back(whole);
  return left;
}

} // namespace volley
