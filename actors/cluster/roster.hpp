#pragma once

#include "actors/node_report.hpp"

#include <set>

/// Which nodes can work together. Nothing here knows of actors or sockets.
namespace volley {

/// What a node says of itself when it greets another.
struct node_card {
  node_report report;
  std::vector<std::string> storage_marks;
  std::string catalog_id; ///< Empty on a historical.
  std::vector<std::string> read_roots;
  /// The nodes to which it has a connection of its own, each with its objection to that node, if any.
  std::map<std::string, std::string> peers;

  bool accepts(const std::string& name) const;
};

/// Why two nodes cannot share a cluster, or nothing. Both reach the same verdict.
std::string find_mismatch(const node_card& one, const node_card& other);

/// The nodes that `broker` may give a new query to. Workers shuffle directly, so each accepts all the others.
/// Of two that have lost touch, the one with more connections is kept.
std::set<std::string> choose_worker_nodes(const node_card& broker, std::vector<const node_card*> candidates);

} // namespace volley
