#pragma once

#include "actors/node/node_context.hpp"

namespace volley {

/// Looks after the tables at each `tidy_atom`, and whenever something falls due: it erases what no query can
/// reach and, if the node `keeps_tables`, applies retention rules, runs one merge at a time, and starts Kafka
/// supervisors.
keeper_actor spawn_keeper(caf::actor_system& system, node_context& node);

} // namespace volley
