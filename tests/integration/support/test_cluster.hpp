#pragma once

#include "tests/integration/support/test_server.hpp"

namespace volley {

/// Nodes that `deploy/cluster` started on free ports. Queries may read the SQL tests' folder.
class test_cluster {
public:
  /// Returns once every broker sees every node.
  test_cluster(int brokers, int historicals, const arguments& options = {});
  test_cluster(const test_cluster&) = delete;
  test_cluster& operator=(const test_cluster&) = delete;
  ~test_cluster();

  /// Runs `deploy/cluster` on this cluster's folder.
  outcome run(const std::string& action, const arguments& options = {}) const;
  /// `node` is a name such as `historical-2`.
  void send_signal(const std::string& node, int number) const;
  /// Waits until each broker takes exactly this many nodes for live.
  void await_live_nodes(size_t count) const;
  /// Waits until no node runs a query or holds a slot.
  void await_idle() const;

  scratch_folder data;
  std::vector<api_client> brokers;
};

/// How many seeded faults a test causes: a few, unless `VOLLEY_FAULT_ROUNDS` asks for more.
int fault_rounds();

} // namespace volley
