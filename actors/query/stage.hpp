#pragma once

#include "actors/protocol/actor_shell.hpp"

namespace volley {

struct stage_setup {
  uint64_t query = 0;
  uint32_t stage = 0;
  std::vector<worker_actor> workers;
  uint32_t partitions_per_worker = 1;
};

/// Starts a stage. The actor stays until it is sent an exit message, since readers may start after it ends.
stage_actor spawn_stage(controller_actor::pointer parent, stage_setup setup);

} // namespace volley
