#pragma once

#include "runtime/json/json.hpp"

#include <optional>

namespace volley::native {

/// How Druid cuts time into buckets.
struct granularity {
  std::string period; ///< ISO 8601, or `NONE` or `ALL`.
  std::string zone = "UTC";
  std::optional<int64_t> origin;

  /// From a name such as `hour`, or an object of the type `period` or `duration`.
  static granularity of(const json& spec);

  bool is_all() const { return period == "ALL"; }
  bool has_period() const { return period != "ALL" && period != "NONE"; }
  /// SQL for the start of the bucket that holds `time`. The one bucket of `ALL` starts at `start_of_all`.
  std::string floored(const std::string& time, int64_t start_of_all) const;
};

} // namespace volley::native
