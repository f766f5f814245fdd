#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/execution/execution.hpp"

#include <deque>
#include <functional>

/// The three kinds of operator in a partition's pipeline. Each call handles about one batch and never blocks.
namespace volley {

enum class source_state : uint8_t {
  rows,       ///< Perhaps none, if the source has only done some work.
  end_of_run, ///< In ordered output, the next rows are another partition's.
  waiting,
  needs_input,
  finished,
};

struct source_output {
  source_state state = source_state::rows;
  batch rows;
};

class row_source {
public:
  virtual ~row_source() = default;

  virtual source_output next() = 0;

  /// These are for sources that read other stages; see `partition_run`.
  virtual void accept(uint32_t /*from_stage*/, frame /*input*/) {}
  virtual void close_input() {}
  virtual void spill() {}
  virtual size_t spilled_bytes() const { return 0; }
};

class row_step {
public:
  virtual ~row_step() = default;

  /// Takes at least one row. Called only after `pull` has given nothing.
  virtual void push(batch rows) = 0;
  /// The next piece of output for what was pushed, which may have no rows.
  virtual std::optional<batch> pull() = 0;
  /// Whether no further input could give output.
  virtual bool is_satisfied() const { return false; }
};

using frame_queue = std::deque<routed_frame>;

/// Turns rows into the frames of a stage's output.
class row_sink {
public:
  virtual ~row_sink() = default;

  /// Takes at least one row.
  virtual void add(const batch& rows) = 0;
  virtual void end_run() {}
  /// Called until it returns true, so that a sink which holds much can give it up piece by piece.
  virtual bool finish() = 0;
};

/// A stage reads its plan once, into these, and then makes operators for each partition. They are
/// thread-safe.
using source_factory = std::function<std::unique_ptr<row_source>(uint32_t partition)>;
using step_factory = std::function<std::unique_ptr<row_step>()>;
using sink_factory = std::function<std::unique_ptr<row_sink>(uint32_t partition, frame_queue& output)>;

/// The given columns of a batch, in that order.
inline batch pick_columns(const batch& rows, std::span<const uint32_t> positions) {
  batch picked{.rows = rows.rows};
  picked.columns.reserve(positions.size() + 1);
  for (const uint32_t position : positions)
    picked.columns.push_back(rows.columns[position]);
  return picked;
}

} // namespace volley
