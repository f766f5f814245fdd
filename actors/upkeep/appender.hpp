#pragma once

#include "actors/engine.hpp"
#include "actors/node/node_context.hpp"

namespace volley {

/// Commits appends in groups: all that arrived during one commit go into the next.
appender_actor spawn_appender(caf::actor_system& system, node_context& node);

/// Queues an append, or throws why the node cannot take it.
void queue_append(node_context& node, append_request request, append_callback done);

} // namespace volley
