#pragma once

#include "runtime/catalog/catalog_location.hpp"
#include "runtime/storage/table.hpp"

#include <mutex>

namespace volley {

/// The catalog as one commit left it. Each publication raises the version by one.
class versioned_snapshot : public catalog_snapshot {
public:
  virtual int64_t version() const = 0;
};

/// Hands out snapshots. A table is read and described when it is first asked for, and then shared by all
/// snapshots until it changes. Thread-safe, and never waits for a writer.
class snapshot_source {
public:
  explicit snapshot_source(catalog_location location);

  /// Sees every commit that has returned, in any process.
  std::shared_ptr<const versioned_snapshot> latest();

  /// Of the snapshots that anyone still holds.
  int64_t oldest_version_in_use();

private:
  struct connection;
  class cached_table;
  class snapshot;

  void refresh();

  std::shared_ptr<connection> connection_; ///< Its mutex guards the members below too.
  std::optional<int64_t> seen_changes_;
  std::shared_ptr<const snapshot> latest_;
  std::vector<std::weak_ptr<const snapshot>> earlier_; ///< Oldest first.
};

} // namespace volley
