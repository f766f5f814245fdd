#pragma once

#include "runtime/execution/query_plan.hpp"
#include "runtime/frames/frame.hpp"

#include <chrono>
#include <memory>
#include <optional>
#include <string>

/// What actors drive: the work of a query, a stage and a partition on one worker. Nothing here waits for
/// another thread or knows of an actor. Any call may throw a `query_error`.
namespace volley {

class segment_cache;
class query_resources;

/// A worker's open segments and rankings, kept from query to query. `folder` is deep storage.
std::shared_ptr<segment_cache> make_segment_cache(std::string folder);

/// What the stages of one query share on one worker.
std::shared_ptr<query_resources> make_query_resources(query_plan plan,
                                                      std::shared_ptr<segment_cache> segments);

/// Rows of one of a table scan's segments. They start at a block's first row.
struct segment_share {
  uint32_t number = 0;
  uint64_t first_row = 0;
  uint64_t end_row = 0;

  bool operator==(const segment_share&) const = default;
};

/// Where one worker's part of a stage lies within the whole.
struct stage_placement {
  uint32_t worker_index = 0; ///< Among the workers that run this stage; it decides the share of a file.
  uint32_t worker_count = 1;
  uint32_t partitions = 1;        ///< On each worker. Their numbers start at `worker_index * partitions`.
  uint32_t reader_partitions = 1; ///< Of the stage that reads a `shuffle` or `aggregate` output, in all.
  std::vector<segment_share> segments; ///< What a table scan reads here.
};

/// Whether a stage must run on a single worker, though with any number of partitions.
bool needs_one_worker(schema::Stage::Reader stage);

/// Whether a stage must run on every worker that takes part in the query.
bool needs_every_worker(schema::Stage::Reader stage);

struct routed_frame {
  frame content;
  /// For `shuffle` and `aggregate` outputs, the reader's partition. The kind of output routes the others.
  uint32_t destination = 0;
};

enum class progress : uint8_t {
  working,     ///< Call `advance` again, once its output has been taken.
  waiting,     ///< Other partitions of this worker are finishing shared work; call again shortly.
  needs_input, ///< Call again after `accept` or `close_input`.
  finished,    ///< All output is ready to be taken, and further input is ignored.
};

struct partition_counters {
  uint64_t rows_read = 0; ///< From the source.
  uint64_t rows_written = 0;
  uint64_t bytes_written = 0;
  uint64_t bytes_spilled = 0;
};

/// One operator pipeline. One thread at a time may use it.
class partition_run {
public:
  virtual ~partition_run() = default;

  /// Takes a frame of a `streamed` or `collected` input. Give a streamed frame only after `needs_input`.
  virtual void accept(uint32_t from_stage, frame input) = 0;
  /// Says that all streamed and collected inputs are complete.
  virtual void close_input() = 0;

  /// Works until there is output to take, or for about `slice`.
  virtual progress advance(std::chrono::microseconds slice) = 0;
  virtual std::optional<routed_frame> take_output() = 0;

  /// Moves collected frames to disk.
  virtual void spill() = 0;
  virtual partition_counters counters() const = 0;
};

/// What a stage's partitions share on one worker: the queue of things to scan, and join tables.
class stage_run {
public:
  virtual ~stage_run() = default;

  /// Takes a frame of a `shared` input, spilling if need be. All come before the first `make_partition`.
  virtual void accept_shared(uint32_t from_stage, frame input) = 0;

  /// `index` counts from 0 on this worker. Cheap and thread-safe; the partition keeps this object alive.
  virtual std::unique_ptr<partition_run> make_partition(uint32_t index) = 0;
};

/// Cheap: segments and files are opened by the partitions.
std::shared_ptr<stage_run> make_stage_run(std::shared_ptr<query_resources> query, uint32_t stage,
                                          stage_placement placement);

} // namespace volley
