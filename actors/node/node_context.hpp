#pragma once

#include "actors/flow/result_cache.hpp"
#include "actors/node/busy_count.hpp"
#include "actors/protocol/actor_shell.hpp"
#include "sql/compiler.hpp"

#include <atomic>

namespace volley {

class catalog;
class deep_storage;

struct worker_entry {
  std::string name; ///< The same after a restart. Slots are taken in the order of these.
  std::string node;
  uint32_t threads = 1;
  uint64_t memory_bytes = 0;
  worker_actor actor;
};

struct peer_entry {
  node_report report;
  member_actor member; ///< Null if it is unreachable.
  broker_actor broker; ///< Null if it is a historical, too.
};

/// The cluster as one node sees it at one moment.
struct cluster_view {
  std::vector<peer_entry> peers;
  /// Those that a new query may use: not draining, and all connected to each other and to this node.
  std::vector<worker_entry> workers;

  bool reaches(std::string_view node) const;
};

/// Errand actors that share some work, so that one slow errand does not hold up the rest.
class errand_pool {
public:
  void add(errand_actor runner) { members_.emplace_back(std::move(runner)); }

  void run(auto* sender, errand wanted) {
    member& freest =
        *std::ranges::min_element(members_, {}, [](const member& each) { return each.load.load(); });
    ++freest.load;
    const std::shared_ptr<member> lightens{&freest, [](member* done) { --done->load; }};
    sender->send(freest.runner,
                 errand{[lightens, work = std::move(wanted.work)] { work(); }, std::move(wanted.then)});
  }

private:
  struct member {
    explicit member(errand_actor actor) : runner{std::move(actor)} {}

    errand_actor runner;
    std::atomic<uint32_t> load = 0;
  };

  std::deque<member> members_;
};

/// What the actors of a node share. It outlives them, and all that is not atomic is fixed before they start.
struct node_context {
  engine_options options;
  std::string name = "localhost";
  int64_t start_time = 0;
  std::shared_ptr<deep_storage> storage;
  std::shared_ptr<catalog> tables; ///< Null on a historical.
  std::unique_ptr<result_cache> results;

  std::vector<system_table> system_tables;
  std::vector<system_table> system_tables_without_rows;

  broker_actor broker;
  keeper_actor keeper;
  appender_actor appender;
  /// A broker has one too, for queries that read no data.
  std::vector<worker_entry> own_workers;
  errand_actor catalog_actor; ///< Writes to the catalog.
  errand_pool compilers;      ///< For statements that read files or ask other hosts as they compile.
  errand_actor storage_actor; ///< Syncs, uploads and downloads segments.

  std::atomic<bool> is_draining = false;
  std::atomic<uint32_t> running_queries = 0; ///< On its workers.
  std::atomic<uint32_t> waiting_queries = 0;
  std::atomic<std::shared_ptr<const cluster_view>> view;
  std::atomic<uint64_t> pending_append_bytes = 0;
  busy_count controllers;  ///< And appends.
  busy_count open_queries; ///< On its workers.

  node_report describe(caf::actor_system& system) const;
  void log(const std::string& line) const;
};

/// The entries for a node's workers.
std::vector<worker_entry> list_workers(const node_report& node,
                                       std::span<const caf::strong_actor_ptr> actors);

errand_actor spawn_errand_actor(caf::actor_system& system);

} // namespace volley
