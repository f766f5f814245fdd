#pragma once

#include "actors/engine.hpp"
#include "actors/flow/slot_pool.hpp"
#include "runtime/catalog/catalog.hpp"
#include "runtime/upkeep/merge_choice.hpp"

namespace volley {

/// What a node's statements are compiled against. It outlives them.
struct statement_surroundings {
  const engine_options& options;
  catalog& tables;
  std::span<const system_table> system_tables;
  std::span<const system_table> system_tables_without_rows; ///< Asking for their rows fails at once.
};

struct merge_order {
  std::string table;
  std::shared_ptr<const versioned_snapshot> snapshot; ///< The one that the inputs were chosen from.
  merge_choice choice;
};

/// One that a node runs for itself, on its own workers, and keeps no report of.
struct own_query {
  sql_request request;
  std::string label; ///< Shown in place of its text.
};

/// A request on its way to being run. It knows nothing of actors.
class statement {
public:
  statement(sql_request request, statements allowed, requester asker, statement_surroundings surroundings);
  /// An INSERT that reads only the inputs, and hides them as it publishes.
  statement(merge_order merge, statement_surroundings surroundings);
  statement(own_query wanted, statement_surroundings surroundings);

  /// Like `compile`, but fit for the scheduler's threads: false if it would read a file or ask another host,
  /// and if the statement is faulty.
  bool compile_without_waiting(uint64_t worker_memory_bytes);
  /// Compiles the request and checks that it may run. The first call takes the snapshot, if one is needed.
  /// An ingestion compiles anew for each attempt, so that no two write to the same folder.
  void compile(uint64_t worker_memory_bytes, uint32_t attempt = 0);

  /// Whether the columns of some file are known only from its first rows, and so may still change.
  bool rests_on_samples() const { return rests_on_samples_; }
  /// The next `compile` reads all rows to infer them.
  void distrust_samples() { may_sample_ = false; }

  const std::string& result_format() const { return request_.result_format; }
  /// The text without its secrets.
  std::string shown_text() const;
  const requester& asker() const { return asker_; }
  const compiled_query& compiled() const { return compiled_; }
  bool is_task() const { return compiled_.target.has_value(); }
  /// Whether it needs no other node's workers: it reads no data, or files that were uploaded to this node.
  bool stays_on_this_node() const;

  /// The calls that start tasks choose it, as the context's `taskId`. Only they ask for the `frames_format`.
  std::string query_id() const;
  slot_ticket ticket() const;
  std::optional<std::chrono::milliseconds> timeout() const;

  /// Of a task.
  task_claim claim() const;
  publication publication_of(std::vector<segment_summary> written) const;

private:
  class table_view;

  compiled_query compile_in(planning_environment environment) const;
  /// Throws unless it may run. A task now takes its snapshot, if it has none yet.
  void accept() const;

  sql_request request_;
  statements allowed_;
  requester asker_;
  statement_surroundings surroundings_;
  std::string unique_id_ = make_unique_id(); ///< Also its folder in deep storage.
  std::string label_;                        ///< Of an `own_query`.
  bool names_timeout_ = false;
  bool may_sample_ = true;
  bool rests_on_samples_ = false;
  std::shared_ptr<const merge_order> merge_;
  std::shared_ptr<table_view> view_; ///< Held to the end, since the lease protects what it lists.
  compiled_query compiled_;
};

} // namespace volley
