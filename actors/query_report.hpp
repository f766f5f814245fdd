#pragma once

#include "runtime/base/error.hpp"

#include <string_view>
#include <vector>

/// What is known of a running or finished query. Times are epoch milliseconds.
namespace volley {

enum class query_state : uint8_t { accepted, running, success, failed, canceled };
enum class stage_phase : uint8_t { waiting, running, finished, stopped, failed };

/// What a partition actor is doing, or what holds it up.
enum class partition_activity : uint8_t { working, awaiting_input, awaiting_credit, suspended, finished };

/// As Druid spells them: `ACCEPTED`, `RUNNING`...
std::string_view name_of(query_state state);

/// `working`, `awaiting input`...
std::string_view name_of(partition_activity activity);

struct partition_report {
  std::string worker; ///< Its name.
  partition_activity activity = partition_activity::working;
  uint64_t rows_read = 0;
  uint64_t rows_written = 0;
  uint64_t bytes_written = 0;
  uint64_t bytes_spilled = 0;
  uint64_t bytes_sent_away = 0;           ///< To other nodes.
  uint64_t unacknowledged_bytes = 0;      ///< The credit in use, over all its channels.
  uint64_t peak_unacknowledged_bytes = 0; ///< On any one channel.
  uint64_t held_bytes = 0;                ///< Output that no reader has been sent yet.
  uint32_t mailbox_depth = 0;             ///< Messages and frames that it has yet to deal with.
};

struct stage_report {
  std::string description;
  std::vector<uint32_t> inputs; ///< The stages that it reads or waits for.
  /// `stopped` means that it was ended early: a limit was reached, or the query failed elsewhere.
  stage_phase phase = stage_phase::waiting;
  uint32_t workers = 0;
  uint32_t partitions = 0; ///< Over all its workers.
  uint64_t rows_read = 0;
  uint64_t rows_written = 0;
  uint64_t bytes_written = 0;
  uint64_t bytes_spilled = 0;
  uint64_t bytes_sent_away = 0;           ///< From one node to another.
  uint64_t peak_unacknowledged_bytes = 0; ///< The most that was in flight on any one of its channels.
  std::optional<int64_t> start_time;
  std::optional<int64_t> end_time;
  std::vector<partition_report> actors; ///< One for each partition, once the stage has reported.

  /// Sets `actors`, and the counters from them.
  void set_actors(std::vector<partition_report> reports);
};

/// Who asks the engine for something. Without logins, nobody has a name.
struct requester {
  std::string user;
  bool is_admin = false;

  /// Whether this one may see and cancel the queries of `owner`.
  bool oversees(std::string_view owner) const { return is_admin || owner == user; }
};

struct query_report {
  std::string query_id;     ///< Unique; Druid's `dartQueryId`, or a task's id.
  std::string sql_query_id; ///< The context's `sqlQueryId`, or else `query_id`.
  std::string engine;
  std::string sql; ///< Without its secrets, and cut short if it is huge.
  std::string user;
  std::string broker; ///< The name of the node that runs its controller.
  std::string lane;
  int32_t priority = 0;
  bool is_task = false;
  bool is_cached = false; ///< The result cache answered it, so it has no stages.
  query_state state = query_state::accepted;
  int64_t start_time = 0;
  std::optional<int64_t> end_time;
  uint64_t source_rows = 0; ///< Read so far from tables and files.
  uint64_t result_rows = 0; ///< Given to the listener, or written to segments.
  uint32_t peak_concurrent_stages = 0;
  uint32_t slots_given_up = 0; ///< How often a stalled client made the query yield to others.
  uint32_t retries = 0;        ///< How often it started again after losing a worker.
  std::vector<stage_report> stages;
  std::optional<query_error> error;
};

} // namespace volley
