#pragma once

#include "runtime/catalog/deep_storage.hpp"
#include "runtime/catalog/lease.hpp"
#include "runtime/catalog/publication.hpp"
#include "runtime/catalog/snapshots.hpp"
#include "runtime/catalog/stamps.hpp"
#include "runtime/catalog/storage_guard.hpp"
#include "runtime/catalog/task_record.hpp"

#include <functional>

namespace volley {

/// The numbers are stored in the catalog. Only ingestions are listed as tasks; a query is found by its id.
enum class task_kind : uint8_t {
  ingestion,
  merge,      ///< A table has one at a time.
  stream,     ///< Appends, any number of times.
  supervisor, ///< Reads a table's Kafka topic, and writes through streams. A table has one at a time.
  query,      ///< Leaves its result in its folder, for a day.
};

/// What a running task holds.
struct task_claim {
  std::string folder; ///< In deep storage. It will write only there.
  task_kind kind = task_kind::ingestion;
  std::optional<int64_t> replaced_version; ///< Of a REPLACE's snapshot.
  std::string result_layout;               ///< Of a query: what is needed to read its result.
};

/// Lists the segments in deep storage, and the tasks that wrote them. Thread-safe. Those functions that write
/// wait for the disk and for other processes; `snapshot` never waits for a writer.
class catalog {
public:
  static constexpr int64_t most_listed_tasks = 1000;
  /// Names the one error after which a change may have been made: the database was lost during the commit.
  static constexpr std::string_view unknown_outcome_fault = "UnknownOutcome";

  /// `options` give the grace period and the lease's length. `clock` gives epoch milliseconds.
  catalog(catalog_location location, std::shared_ptr<deep_storage> storage, const storage_options& options,
          std::function<int64_t()> clock = current_millis);
  ~catalog();

  bool is_remote() const { return location_.is_remote(); }
  /// Tells this catalog from all others. Creates it if need be.
  std::string id();

  std::shared_ptr<const versioned_snapshot> snapshot() { return snapshots_.latest(); }

  int64_t now() const { return clock_(); }
  const data_folder& folder() const { return location_.folder(); }
  deep_storage& storage() const { return *storage_; }

  /// Throws if `storage` is not where the segments are. Tasks and `tidy` call it themselves.
  void check_storage() { storage_guard_.check(*this); }

  /// Each of these runs statements in one transaction. `read` does nothing if no catalog was ever made.
  void read(const std::function<void(database&)>& statements);
  void write(const std::function<void(database&)>& statements);

  /// Records a running task. An id that was used before is a `conflict`.
  void begin_task(const task_record& task, const task_claim& claim);
  /// Makes changes for a stream, together with `statements`, and leaves it running. The files must already be
  /// stored. If it throws, nothing has changed.
  void append(std::span<const publication> changes, const std::function<void(database&)>& statements);
  /// Ends a stream or a supervisor, unless the id is empty, and leaves what it did not publish to be erased.
  /// If the database is out of reach, the next write does it.
  void end_stream(const std::string& task_id) noexcept;
  /// The snapshots of the REPLACEs that run on a table. A merge must not join rows from both sides of one.
  std::vector<int64_t> replaced_versions(const std::string& table_name);

  /// Makes the change and ends the task, in one transaction. The files must already be stored. If it throws,
  /// the table is as it was, and the task has failed.
  void publish(const publication& change);
  /// Records the error and erases the task's files.
  void fail_task(const publication& change, const query_error& error);

  /// Newest first.
  std::vector<task_record> tasks();
  std::optional<task_record> find_task(const std::string& task_id);
  /// What a task gave when it began and when it ended. Empty if it gave none.
  std::string result_layout_of(const std::string& task_id);
  std::string report_of(const std::string& task_id);

  /// Call it every `renewal_interval` while a task runs or a snapshot is in use.
  void renew_lease();
  std::chrono::milliseconds renewal_interval() const { return std::min(lease_.duration(), grace_) / 4; }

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
  void note_end(const std::string& folder, const query_error& error);
  std::map<std::string, query_error> noted_ends();
  task_record read_task(const database::row& cells);
  std::string read_task_part(const char* question, const std::string& task_id);
  void check_files(const publication& change);
  void commit(const publication& change);
  bool has_taken_effect(const char* question, const std::string& subject);
  void record_failure(database& writer, const std::string& folder, const query_error& error) const;
  void recover();
  bool needs_recovery();
  std::optional<int64_t> oldest_waste();

  catalog_location location_;
  std::shared_ptr<deep_storage> storage_;
  storage_guard storage_guard_;
  std::chrono::milliseconds grace_;
  std::function<int64_t()> clock_;
  snapshot_source snapshots_;
  lease lease_; ///< Renewed only under the writer's mutex.
  std::mutex notes_mutex_;
  /// Why tasks ended while that could not be written, by folder. The next write records them.
  std::map<std::string, query_error> unrecorded_ends_;
  connection reader_;
  connection writer_;
  connection eraser_; ///< Apart, so that no commit waits while files are erased.
};

/// Opens the catalog that some options name, or creates it when it is first written.
std::shared_ptr<catalog> open_catalog(const storage_options& options, const data_folder& folder);

} // namespace volley
