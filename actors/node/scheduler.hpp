#pragma once

#include <caf/fwd.hpp>

#include <cstdint>

namespace volley {

/// Has CAF run actors on `threads` threads, one message at a time, with short messages ahead of long ones.
void configure_scheduler(caf::actor_system_config& config, uint32_t threads);

/// Lets the actor that runs on this thread queue with the prompt ones, however long its current slice lasts.
void excuse_long_slice();

} // namespace volley
