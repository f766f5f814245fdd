#pragma once

#include "runtime/sorting/row_order.hpp"
#include "runtime/windows/window_calls.hpp"

namespace volley {

/// For each row, the rows from `first` up to `end`. Neither decreases from one row to the next, and no `end`
/// lies before its `first`.
struct row_ranges {
  buffer<uint32_t> first;
  buffer<uint32_t> end;

  size_t size() const { return first.size(); }
};

/// Sets the flag of each row whose value differs from that of the row before it.
void mark_changes(const column& values, std::span<uint8_t> flags);

/// Whole partitions of a window, one after the other and each in its order. What is known of a row's
/// surroundings is kept in arrays by row, so that functions are plain loops even where partitions are tiny.
class sorted_window {
public:
  /// `order` lists the rows in sorted order. `partition_starts` has a flag for each of them.
  sorted_window(batch rows, buffer<uint32_t> order, buffer<uint8_t> partition_starts,
                std::span<const order_key> order_keys);

  size_t size() const { return order_.size(); }
  /// One of the input's columns, in sorted order.
  const column& values(uint32_t position);

  const row_ranges& partitions() const { return partitions_; }
  /// The rows of the partition that agree on the order keys.
  const row_ranges& peers();
  /// Counts the runs of peers from 0, through all partitions.
  const buffer<uint32_t>& peer_numbers();

  /// `order_type` is that of the first order key; only a RANGE with a distance looks at it.
  row_ranges frames(const window_frame& frame, const data_type& order_type);

private:
  enum class frame_side : uint8_t { start, end };

  buffer<uint32_t> frame_edges(frame_unit unit, const value& distance, frame_side side,
                               const data_type& order_type);
  buffer<uint32_t> edges_by_rows(int64_t distance) const;
  buffer<uint32_t> edges_by_peers(int64_t distance);
  buffer<uint32_t> edges_by_value(const value& distance, frame_side side, const data_type& order_type);

  batch rows_;
  buffer<uint32_t> order_;
  std::span<const order_key> order_keys_;
  std::vector<std::optional<column>> sorted_columns_;
  buffer<uint8_t> starts_; ///< Of partitions, and once `peers_` is set, of runs of peers.
  row_ranges partitions_;
  std::optional<row_ranges> peers_;
  buffer<uint32_t> peer_numbers_;
};

} // namespace volley
