#include "actors/node_report.hpp"

#include <array>

namespace volley {

std::string_view name_of(node_role role) {
  constexpr std::array names{"all", "broker", "historical"};
  return names.at(static_cast<size_t>(role));
}

std::string_view name_of(node_state state) {
  constexpr std::array names{"live", "draining", "unreachable", "refused"};
  return names.at(static_cast<size_t>(state));
}

} // namespace volley
