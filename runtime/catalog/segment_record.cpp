#include "runtime/catalog/segment_record.hpp"

#include "runtime/time/iso8601.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace volley {

std::string segment_record::id(std::string_view table_name) const {
  std::string chunk = interval_string(summary().interval);
  std::ranges::replace(chunk, '/', '_');
  return fmt::format("{}_{}_{}{}", table_name, chunk, iso_time_string(published_time),
                     ordinal == 0 ? "" : fmt::format("_{}", ordinal));
}

time_interval times_of_rows(const segment_summary& segment) {
  const column_summary* const times = segment.find_column(time_column);
  if (times == nullptr || !times->min.is_integer() || !times->max.is_integer())
    return segment.interval;
  const int64_t last_that_can_end = time_interval{}.end - 1;
  return {std::min(times->min.integer(), last_that_can_end),
          std::min(times->max.integer(), last_that_can_end) + 1};
}

} // namespace volley
