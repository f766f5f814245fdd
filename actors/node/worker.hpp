#pragma once

#include "actors/node/node_context.hpp"

namespace volley {

worker_actor spawn_worker(caf::actor_system& system, node_context& node);

} // namespace volley
