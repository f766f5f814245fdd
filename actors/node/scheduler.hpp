#pragma once

#include <caf/fwd.hpp>

#include <cstdint>

namespace volley {

/// Has CAF run actors on `threads` threads, one message at a time, with short messages ahead of long ones.
void configure_scheduler(caf::actor_system_config& config, uint32_t threads);

} // namespace volley
