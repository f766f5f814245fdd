#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

/// Loops over integers, compiled for each instruction set and chosen at run time. Sums and differences wrap.
namespace volley::kernels {

struct extremes {
  int64_t min = INT64_MAX;
  int64_t max = INT64_MIN;
};

extremes find_extremes(std::span<const int64_t> values);

/// `output[i] = base + input[i]`, where the inputs are unsigned and `width` bytes wide: 0, 1, 2, 4 or 8.
void widen(const char* input, size_t width, int64_t base, std::span<int64_t> output);
void widen(const char* input, size_t width, uint32_t base, std::span<uint32_t> output);

/// `output[i] = values[i] - base`, cut to `width` bytes.
void narrow(std::span<const int64_t> values, int64_t base, size_t width, char* output);

/// Replaces each integer by the bits of the double `integer / divisor`.
void divide_into_reals(std::span<int64_t> values, double divisor);

/// `output[i] = nulls[i] ? filler : values[i]`.
void replace_nulls(std::span<const int64_t> values, const uint8_t* nulls, int64_t filler, int64_t* output);

/// `output[i] = values[i] - base` where that lies from 1 to `greatest` and `nulls` (which may be null) is not
/// set, and otherwise 0.
void code_in_range(std::span<const int64_t> values, const uint8_t* nulls, int64_t base, uint64_t greatest,
                   uint64_t* output);

/// Mixes a word into each hash. With `first`, the hashes' old content is ignored.
void mix_hashes(std::span<const int64_t> words, bool first, uint64_t* hashes);

/// `output[i] = words[i] >> shift`.
void high_bits(std::span<const uint64_t> words, unsigned shift, uint16_t* output);

/// Puts `values[i] - base`, or 0 where `nulls` (which may be null) is set, at bit `shift` of each word. At
/// bit 0, the words' old content is ignored. Returns the greatest number that it put.
uint64_t deposit_bits(std::span<const int64_t> values, const uint8_t* nulls, int64_t base, unsigned shift,
                      int64_t* words);

/// `output[i] = base + ((words[i] >> shift) & mask)`.
void extract_bits(std::span<const int64_t> words, unsigned shift, uint64_t mask, int64_t base,
                  int64_t* output);

/// Appends the lowest `bits` bits of `i` to each `numbers[i]`.
void spread_over_lanes(std::span<uint32_t> numbers, unsigned bits);

/// Writes the positions of the set bits, counted from `first`, and returns how many there are. It may write
/// up to 64 more.
size_t list_set_bits(std::span<const uint64_t> bitmap, uint32_t first, uint32_t* positions);

/// Writes the positions of the values that are not 0, and returns how many there are. It may write up to 16
/// more.
size_t list_nonzero(std::span<const uint32_t> values, uint32_t* positions);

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

} // namespace volley::kernels
