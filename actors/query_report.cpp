#include "actors/query_report.hpp"

#include <algorithm>
#include <array>

namespace volley {

std::string_view name_of(query_state state) {
  constexpr std::array names{"ACCEPTED", "RUNNING", "SUCCESS", "FAILED", "CANCELED"};
  return names.at(static_cast<size_t>(state));
}

std::string_view name_of(partition_activity activity) {
  constexpr std::array names{"working", "awaiting input", "awaiting credit", "suspended", "finished"};
  return names.at(static_cast<size_t>(activity));
}

void stage_report::set_actors(std::vector<partition_report> reports) {
  actors = std::move(reports);
  rows_read = rows_written = bytes_written = bytes_spilled = bytes_sent_away = peak_unacknowledged_bytes = 0;
  for (const partition_report& actor : actors) {
    rows_read += actor.rows_read;
    rows_written += actor.rows_written;
    bytes_written += actor.bytes_written;
    bytes_spilled += actor.bytes_spilled;
    bytes_sent_away += actor.bytes_sent_away;
    peak_unacknowledged_bytes = std::max(peak_unacknowledged_bytes, actor.peak_unacknowledged_bytes);
  }
}

} // namespace volley
