#include "actors/node/node_context.hpp"

#include "runtime/memory/memory_budget.hpp"
#include "runtime/memory/spill_space.hpp"

namespace volley {
namespace {

class errand_runner {
public:
  static constexpr const char* name = "errands";

  explicit errand_runner(errand_actor::pointer self) : self_{self} {}

  errand_actor::behavior_type make_behavior() {
    return {[this](const errand& next) { run(next); }};
  }

private:
  void run(const errand& next) {
    std::optional<query_error> failure;
    try {
      next.work();
    } catch (...) {
      failure = current_error();
    }
    if (next.then)
      self_->send(sender_of<errand_sender>(self_),
                  errand_done{[then = next.then, failure] { then(failure); }});
  }

  errand_actor::pointer self_;
};

} // namespace

bool cluster_view::reaches(std::string_view node) const {
  return std::ranges::any_of(peers,
                             [&](const peer_entry& peer) { return peer.report.name == node && peer.member; });
}

node_report node_context::describe(caf::actor_system& system) const {
  const bool has_slots = options.cluster.role != node_role::broker;
  return {.name = name,
          .role = options.cluster.role,
          .state = is_draining ? node_state::draining : node_state::live,
          .http_port = options.cluster.http_port,
          .start_time = start_time,
          .threads = options.threads,
          .memory_limit_bytes = memory::limit_bytes(),
          .memory_used_bytes = memory::used_bytes(),
          .spill_used_bytes = memory::spill_space::used_bytes(),
          .result_cache_bytes = results->used_bytes(),
          .result_cache_hits = results->hits(),
          .slots = has_slots ? options.workers * *options.dart.worker_concurrent_queries : 0,
          .running_queries = running_queries,
          .waiting_queries = waiting_queries,
          .actors = static_cast<uint32_t>(system.registry().running())};
}

void node_context::log(const std::string& line) const {
  if (options.log)
    options.log(line);
}

std::vector<worker_entry> list_workers(const node_report& node,
                                       std::span<const caf::strong_actor_ptr> actors) {
  const auto count = static_cast<uint32_t>(actors.size());
  std::vector<worker_entry> workers;
  for (uint32_t index = 0; index < count; ++index)
    workers.push_back({.name = count == 1 ? node.name : fmt::format("{}/{}", node.name, index),
                       .node = node.name,
                       .threads = (node.threads + count - 1) / count,
                       .memory_bytes = node.memory_limit_bytes / count,
                       .actor = caf::actor_cast<worker_actor>(actors[index])});
  return workers;
}

errand_actor spawn_errand_actor(caf::actor_system& system) {
  return system.spawn<actor_shell<errand_actor, errand_runner>, caf::detached>();
}

} // namespace volley
