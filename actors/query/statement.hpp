#pragma once

#include "actors/engine.hpp"
#include "actors/flow/slot_pool.hpp"

namespace volley {

class catalog;
class versioned_snapshot;

/// A request on its way to being run. It knows nothing of actors.
class statement {
public:
  statement(sql_request request, statements allowed, const engine_options& options, catalog& tables);

  /// Compiles the request and checks that it may run. The first call takes the snapshot, if one is needed.
  /// An ingestion compiles anew for each attempt, so that no two write to the same folder.
  void compile(uint64_t worker_memory_bytes, uint32_t attempt = 0);

  /// Whether the columns of some file are known only from its first rows, and so may still change.
  bool rests_on_samples() const { return rests_on_samples_; }
  /// The next `compile` reads all rows to infer them.
  void distrust_samples() { may_sample_ = false; }

  const std::string& text() const { return request_.text; }
  const compiled_query& compiled() const { return compiled_; }
  bool is_task() const { return compiled_.target.has_value(); }
  /// Whether it scans a table or a file.
  bool reads_data() const;

  std::string query_id() const { return is_task() ? "query-" + unique_id_ : unique_id_; }
  /// In deep storage: it holds the folders of all attempts.
  const std::string& segment_folder() const { return unique_id_; }
  int64_t snapshot_version() const;
  slot_ticket ticket() const;
  std::optional<std::chrono::milliseconds> timeout() const;

private:
  class lazy_snapshot;

  void check_allowed() const;

  sql_request request_;
  statements allowed_;
  const engine_options& options_;
  std::string unique_id_;
  bool names_timeout_;
  bool may_sample_ = true;
  bool rests_on_samples_ = false;
  std::shared_ptr<lazy_snapshot> snapshot_; ///< Held to the end, since the lease protects what it lists.
  compiled_query compiled_;
};

} // namespace volley
