#pragma once

#include "runtime/base/file.hpp"
#include "runtime/catalog/catalog.hpp"
#include "runtime/results/result_frames.hpp"

/// The results of queries that run as tasks. Each is one file in deep storage, which any broker can read for
/// a day. Everything here blocks.
namespace volley {

/// Stands for the table of such a task, as in Druid.
inline constexpr const char* query_task_table = "__query_select";

struct result_layout {
  std::vector<field> columns;
  bool stringify_arrays = true;
  uint64_t rows_per_page = 100'000;
  std::string owner; ///< The user who asked.
};

/// Records the task as running. Call `finish` or `fail` at its end.
class result_recorder {
public:
  result_recorder(catalog& tables, const task_record& task, const result_layout& layout);

  /// Takes a piece in the `frames_format`. Refuses a result of more than 5 GB, which is what one upload to S3
  /// takes.
  void append(std::span<const char> piece);
  void finish(uint64_t rows);
  void fail(const query_error& error);

private:
  catalog& tables_;
  publication outcome_;
  std::optional<file> output_;
  uint64_t bytes_ = 0;
};

/// Nothing unless the task is a query.
std::optional<result_layout> find_result_layout(catalog& tables, const std::string& task_id);

/// The size of a query's result, or nothing if that has been erased. The query must have succeeded.
std::optional<uint64_t> find_result_bytes(catalog& tables, const task_record& task);

/// A result that has been erased is `not_found`.
frames_reader open_result(catalog& tables, const task_record& task);

} // namespace volley
