#pragma once

#include "runtime/memory/buffer.hpp"

#include <cstdint>

/// Loops that pick rows, compiled for each instruction set and chosen at run time.
namespace volley {

inline constexpr size_t bitmap_word_bits = 64;

constexpr size_t bitmap_words_for(size_t bits) {
  return (bits + bitmap_word_bits - 1) / bitmap_word_bits;
}

/// The positions of the values that are not 0.
buffer<uint32_t> nonzero_positions(std::span<const uint32_t> values);

namespace kernels {

/// Sets bit `i` where the `i`th of `count` unsigned numbers of `width` bytes, less `least`, is at most
/// `distance`, and leaves the other bits alone. The difference wraps at that width, which must be 4 or 8.
void mark_in_range(const char* numbers, size_t width, size_t count, uint64_t least, uint64_t distance,
                   uint64_t* bitmap);

size_t count_set_bits(std::span<const uint64_t> bitmap);

/// Writes the positions of the set bits, counted from `first`, and returns how many there are. It may write
/// up to 64 more.
size_t list_set_bits(std::span<const uint64_t> bitmap, uint32_t first, uint32_t* positions);

/// Copies the values whose bit is set, and returns how many there are. It may write up to 8 more.
size_t keep_marked(std::span<const int64_t> values, const uint64_t* bitmap, int64_t* output);

/// Maps keys to the bits of a bitmap: as they are, or hashed by the multiplier and the shift.
struct bit_positions {
  int64_t base = 0;
  uint64_t multiplier = 1;
  unsigned shift = 0;
  uint64_t greatest = 0; ///< Where keys out of range go.

  uint64_t of(int64_t key) const {
    const uint64_t position =
        ((static_cast<uint64_t>(key) - static_cast<uint64_t>(base)) * multiplier) >> shift;
    return position < greatest ? position : greatest;
  }
};

/// Writes the positions of the keys whose bit is set, and returns how many there are. It may write up to 16
/// more.
size_t list_keys_in_bitmap(std::span<const int64_t> keys, bit_positions bits, const uint64_t* bitmap,
                           uint32_t* positions);

} // namespace kernels
} // namespace volley
