#pragma once

#include "runtime/columns/value.hpp"

namespace volley {

enum class frame_unit : uint8_t {
  rows,
  range,  ///< Distances between values of the one order key. Without distances, any keys will do.
  groups, ///< Runs of rows that agree on the order keys.
};

/// What EXCLUDE takes out of a frame.
enum class frame_exclusion : uint8_t {
  none,
  current_row,
  group, ///< The current row and its peers.
  ties,  ///< Only its peers.
};

/// One end of a frame.
struct frame_bound {
  /// From the current row: negative for PRECEDING, the integer 0 for CURRENT ROW, and NULL for UNBOUNDED.
  value distance;
  bool counts_months = false; ///< Other distances in time are milliseconds.

  bool is_unbounded() const { return distance.is_null(); }
  bool is_current_row() const { return distance == value{0}; }
  bool operator==(const frame_bound&) const = default;
};

/// The rows of its partition that a window function sees. The default is SQL's. A frame that ends before it
/// starts is empty.
struct window_frame {
  frame_unit unit = frame_unit::range;
  frame_bound start;
  frame_bound end{0};
  frame_exclusion exclusion = frame_exclusion::none;

  bool operator==(const window_frame&) const = default;
};

} // namespace volley
