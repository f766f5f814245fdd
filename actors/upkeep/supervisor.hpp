#pragma once

#include "actors/node/node_context.hpp"
#include "runtime/json/json.hpp"

namespace volley {

using supervisor_actor = caf::typed_actor<caf::reacts_to<caf::tick_atom>>; // From itself: read on.

/// Gives a Kafka reader a thread, until its spec changes. The keeper is told when it has ended.
supervisor_actor spawn_supervisor(keeper_actor::pointer keeper, node_context& node, std::string id,
                                  json spec);

} // namespace volley
