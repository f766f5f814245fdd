#include "actors/query_report.hpp"

#include <array>

namespace volley {

std::string_view name_of(query_state state) {
  constexpr std::array names{"ACCEPTED", "RUNNING", "SUCCESS", "FAILED", "CANCELED"};
  return names.at(static_cast<size_t>(state));
}

std::string_view name_of(stage_phase phase) {
  constexpr std::array names{"NEW", "READING_INPUT", "FINISHED", "STOPPED", "FAILED"};
  return names.at(static_cast<size_t>(phase));
}

} // namespace volley
