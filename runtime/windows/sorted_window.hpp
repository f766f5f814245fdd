#pragma once

#include "runtime/sorting/row_order.hpp"
#include "runtime/time/time_zone.hpp"
#include "runtime/windows/window_frame.hpp"

namespace volley {

/// For each row, the rows from `first` up to `end`. No `end` lies before its `first`. Both seldom decrease
/// from one row to the next: only a distance in months makes them, where several days map to a month's last.
struct row_ranges {
  buffer<uint32_t> first;
  buffer<uint32_t> end;

  size_t size() const { return first.size(); }
};

/// Each row's frame, as ranges in the window's order that do not overlap. Only EXCLUDE makes more than one.
using frame_parts = std::vector<row_ranges>;

/// What a RANGE frame with a distance must know of the first order key.
struct order_axis {
  uint8_t scale = 0; ///< Of a decimal.
  time_zone zone;    ///< Whose calendar months follow.
};

/// Sets the flag of each row whose value differs from that of the row before it.
void mark_changes(const column& values, std::span<uint8_t> flags);

/// Whole partitions of a window, one after the other and each in its order. What is known of a row's
/// surroundings is kept in arrays by row, so that functions are plain loops even where partitions are tiny.
class sorted_window {
public:
  /// `order` lists the rows in sorted order. `partition_starts` has a flag for each of them.
  sorted_window(batch rows, buffer<uint32_t> order, buffer<uint8_t> partition_starts,
                std::span<const order_key> order_keys, order_axis axis);

  size_t size() const { return order_.size(); }
  /// One of the input's columns, in sorted order.
  const column& values(uint32_t position);

  const row_ranges& partitions() const { return partitions_; }
  /// The rows of the partition that agree on the order keys.
  const row_ranges& peers();
  /// Counts the runs of peers from 0, through all partitions.
  const buffer<uint32_t>& peer_numbers();

  frame_parts frames(const window_frame& frame);

private:
  enum class frame_side : uint8_t { start, end };

  frame_parts without_excluded(const row_ranges& whole, frame_exclusion exclusion);
  buffer<uint32_t> frame_edges(frame_unit unit, const frame_bound& bound, frame_side side);
  buffer<uint32_t> edges_by_rows(int64_t distance) const;
  buffer<uint32_t> edges_by_peers(int64_t distance);
  buffer<uint32_t> edges_by_value(const frame_bound& bound, frame_side side);

  batch rows_;
  buffer<uint32_t> order_;
  std::span<const order_key> order_keys_;
  order_axis axis_;
  std::vector<std::optional<column>> sorted_columns_;
  buffer<uint8_t> starts_; ///< Of partitions, and once `peers_` is set, of runs of peers.
  row_ranges partitions_;
  std::optional<row_ranges> peers_;
  buffer<uint32_t> peer_numbers_;
};

} // namespace volley
