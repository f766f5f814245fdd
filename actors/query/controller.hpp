#pragma once

#include "actors/node/node_context.hpp"
#include "actors/query/statement.hpp"

namespace volley {

/// Starts a statement, and returns the handle that steers it.
query_handle spawn_controller(caf::actor_system& system, node_context& node, statement wanted,
                              std::shared_ptr<query_listener> listener);

inline statement_surroundings surroundings_of(const node_context& node) {
  return {node.options, *node.tables, node.system_tables, node.system_tables_without_rows};
}

} // namespace volley
