#pragma once

#include "actors/protocol/messages.hpp"

namespace volley {

/// Has an actor sent a `caf::tick_atom` at the earliest of the times that it asks for.
class alarm_clock {
public:
  void set(auto* self, steady_time wanted) {
    if (due_ && *due_ <= wanted)
      return;
    due_ = wanted;
    self->scheduled_send(self, wanted, caf::tick_atom::value);
  }

  /// Call it for each tick. CAF cannot take back a timer, so one whose place an earlier time took still
  /// comes.
  bool take_tick() {
    if (!due_ || std::chrono::steady_clock::now() < *due_)
      return false;
    due_.reset();
    return true;
  }

private:
  std::optional<steady_time> due_;
};

} // namespace volley
