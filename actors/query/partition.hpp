#pragma once

#include "actors/flow/stage_graph.hpp"
#include "actors/protocol/actor_shell.hpp"

namespace volley {

/// What a worker's partitions know of their query. It never changes.
struct worker_query {
  uint64_t id = 0;
  stage_graph graph;
  uint64_t channel_credit_bytes = 0;
  std::string worker_name;
  uint32_t worker_index = 0;
  actor_list workers;
  controller_actor controller;
};

struct partition_setup {
  std::shared_ptr<const worker_query> query;
  uint32_t stage = 0;
  uint32_t number = 0; ///< Among all the stage's partitions.
  stage_actor owner;
  std::unique_ptr<partition_run> run;
};

/// It starts at its first `resume_atom`, and stays until it is sent an exit message, so that it can hand over
/// what it holds and turn away late frames.
partition_actor spawn_partition(worker_actor::pointer parent, partition_setup setup);

} // namespace volley
