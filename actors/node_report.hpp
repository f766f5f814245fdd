#pragma once

#include "actors/engine_options.hpp"

namespace volley {

enum class node_state : uint8_t {
  live,
  draining,
  unreachable, ///< Only its name is known.
  refused,     ///< It and this node cannot work together; `problem` says why.
};

/// `all`, `broker` or `historical`.
std::string_view name_of(node_role role);
/// `live`, `draining`, `unreachable` or `refused`.
std::string_view name_of(node_state state);

/// What a node has and what it is doing.
struct node_report {
  std::string name; ///< `host:port` of its cluster port, or `localhost` if it stands alone.
  node_role role = node_role::all;
  node_state state = node_state::live;
  std::string problem;
  uint16_t http_port = 0;
  int64_t start_time = 0; ///< Epoch milliseconds.
  uint32_t threads = 0;
  uint64_t memory_limit_bytes = 0; ///< What queries may hold.
  uint64_t memory_used_bytes = 0;
  uint64_t spill_used_bytes = 0;
  uint64_t result_cache_bytes = 0;
  uint64_t result_cache_hits = 0;
  uint32_t slots = 0;           ///< For queries, over its workers.
  uint32_t running_queries = 0; ///< That hold a slot on its workers, tasks included.
  uint32_t waiting_queries = 0; ///< For such a slot.
  uint32_t actors = 0;          ///< Alive in the process.
};

} // namespace volley
