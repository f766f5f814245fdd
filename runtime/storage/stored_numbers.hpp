#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/kernels/integers.hpp"

namespace volley {

/// Each block of so many rows has its own least and greatest value.
inline constexpr size_t segment_block_rows = 4096;

/// Integers as how many steps each lies above a base, in as few bits as that needs. Any one can be read in
/// place.
struct stored_numbers {
  int64_t min = 0;
  int64_t max = 0;
  uint32_t step = 1; ///< If not 1, `bits` is at most 32.
  uint32_t bits = 0; ///< 0 if all are equal. Else 1 to 56, or 64, and then the values are stored as they are.
  bool has_block_bases = false; ///< Whether the base is the block's least value, and not `min`.
  shared_array<kernels::extremes> block_bounds;
  shared_array<char> data; ///< Whole words.

  static stored_numbers of(const shared_array<int64_t>& values);
  /// For codes, flags and offsets, whose step is always 1.
  template <class Narrow>
  static stored_numbers of_narrow(std::span<const Narrow> values);

  bool is_full_width() const { return bits == 64; }

  void read(size_t first, std::span<int64_t> output) const;
  /// Their lowest 32 bits. The step must be 1.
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
