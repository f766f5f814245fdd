#pragma once

#include "runtime/catalog/deep_storage.hpp"
#include "runtime/catalog/lease.hpp"
#include "runtime/catalog/publication.hpp"
#include "runtime/catalog/snapshots.hpp"
#include "runtime/catalog/stamps.hpp"
#include "runtime/catalog/task_record.hpp"

#include <functional>

namespace volley {

/// Lists the segments in deep storage, and the tasks that wrote them. Thread-safe. Those functions that write
/// wait for the disk and for other processes; `snapshot` never waits for a writer.
class catalog {
public:
  static constexpr int64_t most_listed_tasks = 1000;

  /// Replaced segments are kept for `grace`, at the least. `clock` gives epoch milliseconds.
  catalog(catalog_location location, std::shared_ptr<deep_storage> storage, std::chrono::milliseconds grace,
          std::function<int64_t()> clock = current_millis);
  ~catalog();

  bool is_remote() const { return location_.is_remote(); }
  /// Tells this catalog from all others. Creates it if need be.
  std::string id();

  std::shared_ptr<const versioned_snapshot> snapshot() { return snapshots_.latest(); }

  /// Records a running task, which will write only under `folder` in deep storage.
  void begin_task(const task_record& task, const std::string& folder);
  /// Makes the change and ends the task, in one transaction. The files must already be stored. If it throws,
  /// the table is as it was, and the task has failed.
  void publish(const publication& change);
  /// Records the error and erases the task's files.
  void fail_task(const publication& change, const query_error& error);

  /// Newest first.
  std::vector<task_record> tasks();
  std::optional<task_record> find_task(const std::string& task_id);

  /// Call it every `renewal_interval` while a task runs or a snapshot is in use.
  void renew_lease();
  std::chrono::milliseconds renewal_interval() const { return std::min(lease::duration, grace_) / 4; }

  /// Fails the tasks of processes whose leases have lapsed, and erases the files that nothing can reach.
  /// Writes only if need be. Returns how long it is until there may be more to erase.
  std::optional<std::chrono::milliseconds> tidy();

private:
  /// Connects when it is first used.
  struct connection {
    std::mutex mutex;
    std::unique_ptr<database> opened;
  };

  database& open(connection& wanted) const;
  void extend_lease(database& writer);
  void check_files(const publication& change);
  void commit(const publication& change);
  bool has_succeeded(const std::string& task_id);
  void record_failure(database& writer, const std::string& task_id, const query_error& error) const;
  void recover();
  bool needs_recovery();
  std::optional<int64_t> oldest_waste();

  catalog_location location_;
  std::shared_ptr<deep_storage> storage_;
  std::chrono::milliseconds grace_;
  std::function<int64_t()> clock_;
  snapshot_source snapshots_;
  lease lease_; ///< Changed only under the writer's mutex.
  connection reader_;
  connection writer_;
};

} // namespace volley
