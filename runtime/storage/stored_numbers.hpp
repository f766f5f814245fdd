#pragma once

#include "runtime/columns/column.hpp"

namespace volley {

/// Integers as their distance from `min`, in as few bits as `max` needs. Any one can be read in place.
struct stored_numbers {
  int64_t min = 0;
  int64_t max = 0;
  shared_array<char> data; ///< Whole words.

  static stored_numbers of(const shared_array<int64_t>& values);
  template <class Narrow>
  static stored_numbers of_narrow(std::span<const Narrow> values);

  /// 0 to 56, or 64, and then the values are stored as they are.
  unsigned bits() const;
  bool is_full_width() const { return bits() == 64; }
  /// What `data` takes for so many numbers.
  size_t bytes_for(size_t count) const { return (count * bits() + 63) / 64 * sizeof(uint64_t); }

  void read(size_t first, std::span<int64_t> output) const;
  /// Of numbers that fit.
  void read(size_t first, std::span<uint32_t> output) const;
  /// Reads the numbers from `first` on whose bit is set. It may write up to 8 more.
  void read_marked(size_t first, size_t count, std::span<const uint64_t> bitmap, int64_t* output) const;
  void gather(row_span indexes, int64_t* output) const;

  /// Sets bit `i` where the number at `first + i` is from `least` to `greatest`, which lie within the bounds.
  void mark_in_range(size_t first, size_t count, int64_t least, int64_t greatest, uint64_t* bitmap) const;

  /// Asks the processor to start loading these.
  void prefetch(size_t first, size_t count) const;
};

} // namespace volley
