#pragma once

#include "runtime/frames/frame_store.hpp"
#include "runtime/sorting/sorted_runs.hpp"

#include <map>
#include <mutex>
#include <optional>

namespace volley {

/// The rows of one future segment.
struct segment_rows {
  std::shared_ptr<const sorted_runs> runs;
  order_range range;
};

/// Collects an ingestion's sorted runs, whose first key is the time chunk, and cuts the chunks into segments.
///
/// Input mostly comes in the order of time. So a chunk that has had no rows for a while is cut at once, and
/// its memory serves the next. If it gets more after all, those wait for the end. Thread-safe.
class chunk_pool {
public:
  struct options {
    std::vector<order_key> keys;
    size_t rows_per_segment = 0;
    size_t partitions = 1;
    size_t quiet_bytes = 0; ///< How much other input makes a chunk count as complete.
    bool always_spill = false;
  };

  explicit chunk_pool(options chosen) : options_{std::move(chosen)}, runs_{options_.always_spill} {}

  void add(frame run);
  /// Each partition calls this once, when it has no more to add.
  void close();

  /// Rows that can be written now, if there are any. The caller says with `end_writing` when they are.
  std::optional<segment_rows> start_writing();
  void end_writing();
  /// Whether all partitions have closed, and all rows were given out.
  bool is_drained() const;

  void spill();
  size_t spilled_bytes() const;

private:
  struct chunk {
    std::vector<run_slice> slices; ///< Runs are numbered as they arrive.
    size_t quiet_since_bytes = 0;
    bool was_cut = false;
  };

  void cut_quiet_chunks();
  void cut(std::span<chunk* const> chunks, size_t most_rows);

  options options_;
  mutable std::mutex mutex_;
  frame_store runs_;
  size_t first_run_ = 0;            ///< The number of the oldest one still held.
  std::deque<size_t> uncut_slices_; ///< For each held run.
  std::map<int64_t, chunk> chunks_;
  std::deque<std::pair<size_t, int64_t>> arrivals_; ///< When which chunk got rows, oldest first.
  size_t rows_ = 0;
  /// Stands still while a segment is written, since that can hold up one reader of the input but not another.
  size_t clock_bytes_ = 0;
  size_t writers_ = 0;
  size_t closed_partitions_ = 0;
  std::deque<segment_rows> ready_;
};

} // namespace volley
