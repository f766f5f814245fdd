#pragma once

#include "runtime/catalog/catalog_location.hpp"
#include "runtime/catalog/segment_record.hpp"

#include <mutex>

namespace volley {

/// The catalog as one commit left it. Each publication raises the version by one.
class versioned_snapshot : public catalog_snapshot {
public:
  virtual int64_t version() const = 0;
  /// Oldest rows first. None if there is no such table.
  virtual std::shared_ptr<const segment_records> segments_of(std::string_view table_name) const = 0;
};

/// An unused segment was hidden by a user or a retention rule. It stays until it is restored or killed.
enum class segment_use : uint8_t { used, unused };

/// As they are now, within the caller's transaction.
segment_records read_segments(database& catalog, const std::string& table_name, segment_use use);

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
