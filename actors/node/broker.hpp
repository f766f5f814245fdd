#pragma once

#include "actors/node/node_context.hpp"

namespace volley {

broker_actor spawn_broker(caf::actor_system& system, node_context& node);

/// Why a draining node refuses a statement.
query_error draining_error();

} // namespace volley
