#include "runtime/catalog/task_record.hpp"

#include <array>

namespace volley {

std::string_view name_of(task_state state) {
  constexpr std::array names{"RUNNING", "SUCCESS", "FAILED"};
  return names.at(static_cast<size_t>(state));
}

} // namespace volley
