#pragma once

#include "actors/engine.hpp"
#include "actors/node/node_context.hpp"

namespace volley {

/// Starts a statement, and returns the handle that steers it.
query_handle spawn_controller(caf::actor_system& system, node_context& node, sql_request request,
                              std::shared_ptr<query_listener> listener, statements allowed);

} // namespace volley
