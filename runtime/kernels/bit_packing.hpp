#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

/// Unsigned numbers of `bits` bits each, one after the other from the lowest bit on. Readers may load up to
/// 64 bytes past the last one.
namespace volley::kernels {

/// A number of at most so many bits lies within one word, wherever it starts in its first byte.
inline constexpr unsigned most_packed_bits = 56;

/// Stores each `value - base`. The output is written in whole words.
void pack_bits(std::span<const int64_t> values, int64_t base, unsigned bits, uint64_t* output);

inline uint64_t packed_number_at(const char* packed, unsigned bits, size_t index) {
  uint64_t word = 0;
  std::memcpy(&word, packed + (index * bits / 8), sizeof word);
  return (word >> (index * bits % 8)) & ((uint64_t{1} << bits) - 1);
}

/// `output[i]` is `base` plus the number at `first + i`.
void unpack_bits(const char* packed, unsigned bits, size_t first, uint64_t base, std::span<int64_t> output);
void unpack_bits(const char* packed, unsigned bits, size_t first, uint64_t base, std::span<uint32_t> output);

/// `output[i]` is `base` plus the number at `indexes[i]`.
void gather_bits(const char* packed, unsigned bits, std::span<const uint32_t> indexes, uint64_t base,
                 int64_t* output);

/// Replaces each number, which must fit in 32 bits, by `base + number * factor`.
void scale_numbers(std::span<int64_t> numbers, uint32_t factor, uint64_t base);

} // namespace volley::kernels
