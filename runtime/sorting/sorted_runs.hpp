#pragma once

#include "runtime/frames/frame.hpp"
#include "runtime/frames/packed_column.hpp"
#include "runtime/sorting/row_order.hpp"

namespace volley {

struct run_slice {
  uint32_t run = 0;
  uint32_t first = 0;
  uint32_t end = 0;
};

/// Some consecutive rows of the whole order, as the slices of the runs that hold them.
struct order_range {
  std::vector<run_slice> slices;

  size_t rows() const;
};

/// Sorted runs, which it cuts into ranges that can be sorted apart. Equal rows are ordered by run and then by
/// position, so that a key which repeats is cut like any other. Thread-safe.
class sorted_runs {
public:
  sorted_runs(std::span<const frame> frames, std::vector<order_key> keys);

  order_range whole() const;
  size_t bytes_per_row() const { return bytes_per_row_; }

  /// One range for each value of the first key, in order.
  std::vector<order_range> split_by_first_key() const;
  value first_key_of(const order_range& range) const;

  /// Into ranges of about equal size, none above `most_rows`.
  std::vector<order_range> split(const order_range& range, size_t most_rows) const;

  /// The rows of a range that is not empty, in no particular order.
  batch collect(const order_range& range) const;
  const std::vector<order_key>& keys() const { return keys_; }

private:
  struct sample {
    uint32_t slice;
    uint32_t row;
  };

  std::vector<sample> sorted_samples(const order_range& range, size_t stride) const;
  std::vector<value> key_at(uint32_t run, size_t row) const;
  int compare_row(uint32_t run, size_t row, std::span<const value> key) const;
  uint32_t first_row_after(run_slice within, std::span<const value> key, bool equal_is_after) const;

  std::vector<order_key> keys_;
  std::vector<std::vector<packed_column>> runs_;
  std::vector<uint32_t> run_rows_;
  size_t bytes_per_row_ = 1;
};

} // namespace volley
