#include "actors/cluster/roster.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace volley {
namespace {

std::string find_unseen_root(const node_card& broker, const node_card& worker) {
  if (broker.report.role == node_role::historical || worker.report.role == node_role::broker)
    return {};
  for (const std::string& root : broker.read_roots) {
    const auto holds_root = [&](const std::string& outer) {
      return outer == "/" || (root + "/").starts_with(outer + "/");
    };
    if (std::ranges::none_of(worker.read_roots, holds_root))
      return fmt::format("Node [{}] lets queries read [{}], but node [{}] has no such read root.",
                         broker.report.name, root, worker.report.name);
  }
  return {};
}

bool work_together(const node_card& one, const node_card& other) {
  return one.report.name == other.report.name ||
         (one.accepts(other.report.name) && other.accepts(one.report.name));
}

} // namespace

bool node_card::accepts(const std::string& name) const {
  const auto found = peers.find(name);
  return found != peers.end() && found->second.empty();
}

std::string find_mismatch(const node_card& one, const node_card& other) {
  if (std::ranges::find_first_of(one.storage_marks, other.storage_marks) == one.storage_marks.end())
    return fmt::format("Nodes [{}] and [{}] see different deep storage. Give both the same folder or bucket.",
                       one.report.name, other.report.name);
  if (!one.catalog_id.empty() && !other.catalog_id.empty() && one.catalog_id != other.catalog_id)
    return fmt::format(
        "Nodes [{}] and [{}] have different catalogs. Give both the same data folder or database.",
        one.report.name, other.report.name);
  const std::string unseen = find_unseen_root(one, other);
  return unseen.empty() ? find_unseen_root(other, one) : unseen;
}

std::set<std::string> choose_worker_nodes(const node_card& broker, std::vector<const node_card*> candidates) {
  std::erase_if(candidates, [&](const node_card* card) {
    return card->report.role == node_role::broker || card->report.state != node_state::live ||
           !work_together(broker, *card);
  });
  std::multimap<ptrdiff_t, const node_card*, std::greater<>> by_connections;
  for (const node_card* card : candidates)
    by_connections.emplace(
        std::ranges::count_if(candidates,
                              [&](const node_card* other) { return work_together(*card, *other); }),
        card);

  std::vector<const node_card*> chosen;
  std::set<std::string> names;
  for (const auto& entry : by_connections) {
    const node_card& card = *entry.second;
    if (std::ranges::all_of(chosen, [&](const node_card* other) { return work_together(card, *other); })) {
      chosen.push_back(&card);
      names.insert(card.report.name);
    }
  }
  return names;
}

} // namespace volley
