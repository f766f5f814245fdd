#pragma once

#include "runtime/catalog/segment_record.hpp"

#include <optional>
#include <span>

/// Which of a table's segments to merge next. Small ones merge by tiers of size, so a row is rewritten only a
/// few times and a table has only a few segments of each tier.
namespace volley {

struct merge_choice {
  segment_records inputs;
  /// Whether the output is still realtime. Then it is not split by time.
  bool is_realtime = false;
  /// How published output is split, as an ISO 8601 period; empty if it is not.
  std::string chunk_period;
  /// The time chunk of unsplit output.
  time_interval chunk;
};

/// Realtime rows are published once their stream has paused for this long.
inline constexpr int64_t realtime_pause_millis = 3000;

/// `replaced_versions` are the snapshots of running REPLACEs, which must find the rows that they saw apart
/// from those that they did not.
std::optional<merge_choice> choose_merge(const segment_records& segments,
                                         std::span<const int64_t> replaced_versions, int64_t now);

} // namespace volley
