#pragma once

#include "actors/cluster/roster.hpp"
#include "actors/node/node_context.hpp"

namespace volley {

/// Keeps `node.view` up to date, from its first `caf::update_atom` on. `card` says what the node stores and
/// reads.
member_actor spawn_member(caf::actor_system& system, node_context& node, node_card card);

} // namespace volley
