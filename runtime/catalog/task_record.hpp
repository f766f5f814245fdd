#pragma once

#include "runtime/base/error.hpp"

#include <string_view>

namespace volley {

/// The numbers are stored in the catalog.
enum class task_state : uint8_t { running, success, failed };

/// `RUNNING`, `SUCCESS` or `FAILED`.
std::string_view name_of(task_state state);

/// An ingestion, as the catalog remembers it. Times are epoch milliseconds.
struct task_record {
  std::string id;
  std::string table;
  std::string sql;
  task_state state = task_state::running;
  int64_t created_time = 0;
  std::optional<int64_t> end_time;
  uint64_t rows_read = 0; ///< So far, if it is running in this process.
  uint64_t rows_written = 0;
  std::optional<query_error> error;
};

} // namespace volley
