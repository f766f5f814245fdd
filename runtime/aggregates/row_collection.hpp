#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/memory/buffer.hpp"

namespace volley {

/// All the rows of many groups, as structs.
///
/// Rows are kept in runs, each of one group. Those that come singly are sorted into runs while they are still
/// in the processor's cache, so that a group's rows are later copied run by run and not fetched at random.
class row_collection {
public:
  explicit row_collection(const data_type& row_type);

  void clear();
  void grow(size_t groups) { group_count_ = groups; }
  size_t size_bytes() const { return bytes_; }

  /// Adds row `i` to group `groups[i]`.
  void add(row_span groups, batch rows);
  /// Adds the rows of list `i` to group `groups[i]`.
  void add_lists(row_span groups, const column& lists);

  /// A list for each of these groups, in the order in which its rows came.
  column lists(row_span groups);

private:
  /// A stable counting sort.
  struct group_order {
    group_order() = default;
    group_order(row_span groups, size_t group_count);

    buffer<uint32_t> starts; ///< Of each group in `positions`, and last, their number.
    buffer<uint32_t> positions;
  };

  void settle_loose_rows();
  void add_runs(row_span groups, row_span offsets, batch rows);
  /// A list for each run.
  column copy_long_runs(row_span runs) const;
  column gather_short_runs(row_span runs);

  batch no_rows_;
  size_t group_count_ = 0;
  size_t bytes_ = 0;
  std::vector<batch> loose_rows_;
  buffer<uint32_t> loose_groups_;
  std::vector<batch> parts_; ///< No run spans two.
  std::vector<uint32_t> part_starts_;
  buffer<uint32_t> run_groups_;
  buffer<uint32_t> run_offsets_{1, 0}; ///< As if the parts were one.
  group_order run_order_;
};

} // namespace volley
