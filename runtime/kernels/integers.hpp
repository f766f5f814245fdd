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

/// Replaces each integer by the bits of the double `integer / divisor`. The integers must lie within ±2^51,
/// and the divisor be a power of ten up to a million.
void divide_into_reals(std::span<int64_t> values, double divisor);

/// `output[i] = nulls[i] ? filler : values[i]`.
void replace_nulls(std::span<const int64_t> values, const uint8_t* nulls, int64_t filler, int64_t* output);

/// `flags[i] = values[i] == wanted`. Returns whether any is.
bool flag_equal(std::span<const int64_t> values, int64_t wanted, uint8_t* flags);

/// `output[i] = values[i] - base` where that lies from 1 to `greatest` and `nulls` (which may be null) is not
/// set, and otherwise 0.
void code_in_range(std::span<const int64_t> values, const uint8_t* nulls, int64_t base, uint64_t greatest,
                   uint64_t* output);

/// Makes one code of two that `code_in_range` gave, of which `more` are at most `greatest`. It is 0 if either
/// is.
void combine_codes(std::span<uint64_t> codes, const uint64_t* more, uint64_t greatest);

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

} // namespace volley::kernels
