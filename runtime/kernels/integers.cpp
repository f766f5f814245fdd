#include "runtime/kernels/integers.hpp"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/integers.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volley::kernels::HWY_NAMESPACE { // NOLINT(readability-identifier-naming)

// These are plain loops, which the compiler vectorizes for the instruction set of each pass.

extremes find_extremes(std::span<const int64_t> values) {
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;
  for (const int64_t each : values) {
    least = each < least ? each : least;
    greatest = each > greatest ? each : greatest;
  }
  return {least, greatest};
}

template <class Input, class Output>
void add_base(const void* input, uint64_t base, size_t count, void* output) {
  const Input* HWY_RESTRICT from = static_cast<const Input*>(input);
  Output* HWY_RESTRICT into = static_cast<Output*>(output);
  for (size_t index = 0; index < count; ++index)
    into[index] = static_cast<Output>(from[index] + base);
}

template <class Output>
void widen_to(const char* input, size_t width, uint64_t base, size_t count, Output* output) {
  if (width == 0)
    for (size_t index = 0; index < count; ++index)
      output[index] = static_cast<Output>(base);
  else if (width == 1)
    add_base<uint8_t, Output>(input, base, count, output);
  else if (width == 2)
    add_base<uint16_t, Output>(input, base, count, output);
  else if (width == 4)
    add_base<uint32_t, Output>(input, base, count, output);
  else
    add_base<uint64_t, Output>(input, base, count, output);
}

void widen_64(const char* input, size_t width, int64_t base, std::span<int64_t> output) {
  widen_to(input, width, base, output.size(), output.data());
}

void widen_32(const char* input, size_t width, uint32_t base, std::span<uint32_t> output) {
  widen_to(input, width, base, output.size(), output.data());
}

void narrow(std::span<const int64_t> values, int64_t base, size_t width, char* output) {
  const uint64_t negated = 0 - static_cast<uint64_t>(base);
  if (width == 1)
    add_base<uint64_t, uint8_t>(values.data(), negated, values.size(), output);
  else if (width == 2)
    add_base<uint64_t, uint16_t>(values.data(), negated, values.size(), output);
  else if (width == 4)
    add_base<uint64_t, uint32_t>(values.data(), negated, values.size(), output);
  else if (width == 8)
    add_base<uint64_t, uint64_t>(values.data(), negated, values.size(), output);
}

void divide_into_reals(std::span<int64_t> values, double divisor) {
  // An integer added to this real's bits is added to its value. AVX2 has no instruction for the conversion.
  constexpr double carrier = 0x1.8p52;
  [[maybe_unused]] const double reciprocal = 1 / divisor;
  for (int64_t& each : values) {
    const double dividend = __builtin_bit_cast(double, each + __builtin_bit_cast(int64_t, carrier)) - carrier;
#if HWY_TARGET <= HWY_AVX2
    // Correcting by the exact remainder gives what a division does, in a third of the time.
    const double estimate = dividend * reciprocal;
    const double quotient = __builtin_fma(__builtin_fma(-estimate, divisor, dividend), reciprocal, estimate);
#else
    const double quotient = dividend / divisor;
#endif
    each = __builtin_bit_cast(int64_t, quotient);
  }
}

void replace_nulls(std::span<const int64_t> values, const uint8_t* nulls, int64_t filler,
                   int64_t* HWY_RESTRICT output) {
  for (size_t index = 0; index < values.size(); ++index) {
    const int64_t each = values[index];
    output[index] = nulls[index] != 0 ? filler : each;
  }
}

bool flag_equal(std::span<const int64_t> values, int64_t wanted, uint8_t* HWY_RESTRICT flags) {
  for (size_t index = 0; index < values.size(); ++index)
    flags[index] = values[index] == wanted ? 1 : 0;
  return !values.empty() && std::memchr(flags, 1, values.size()) != nullptr;
}

void code_in_range(std::span<const int64_t> values, const uint8_t* nulls, int64_t base, uint64_t greatest,
                   uint64_t* HWY_RESTRICT output) {
  for (size_t index = 0; index < values.size(); ++index) {
    const uint64_t code = static_cast<uint64_t>(values[index]) - static_cast<uint64_t>(base);
    output[index] = code <= greatest ? code : 0;
  }
  if (nulls != nullptr)
    for (size_t index = 0; index < values.size(); ++index)
      output[index] &= uint64_t{nulls[index]} - 1;
}

void combine_codes(std::span<uint64_t> codes, const uint64_t* HWY_RESTRICT more, uint64_t greatest) {
  for (size_t index = 0; index < codes.size(); ++index) {
    const uint64_t combined = ((codes[index] - 1) * greatest) + more[index];
    codes[index] = std::min(codes[index], more[index]) == 0 ? 0 : combined;
  }
}

HWY_INLINE uint64_t scramble(uint64_t word) {
  word *= 0x9E3779B97F4A7C15;
  word ^= word >> 32U;
  word *= 0xD6E8FEB86659FD93;
  return word ^ (word >> 32U);
}

void mix_hashes(std::span<const int64_t> words, bool first, uint64_t* HWY_RESTRICT hashes) {
  if (first)
    for (size_t index = 0; index < words.size(); ++index)
      hashes[index] = scramble(words[index]);
  else
    for (size_t index = 0; index < words.size(); ++index)
      hashes[index] = scramble(hashes[index] + words[index]);
}

void high_bits(std::span<const uint64_t> words, unsigned shift, uint16_t* HWY_RESTRICT output) {
  for (size_t index = 0; index < words.size(); ++index)
    output[index] = static_cast<uint16_t>(words[index] >> shift);
}

template <bool HasNulls, bool KeepsWords>
uint64_t deposit(std::span<const int64_t> values, const uint8_t* HWY_RESTRICT nulls, uint64_t base,
                 unsigned shift, int64_t* HWY_RESTRICT words) {
  uint64_t greatest = 0;
  for (size_t index = 0; index < values.size(); ++index) {
    uint64_t code = values[index] - base;
    if constexpr (HasNulls)
      code = nulls[index] != 0 ? 0 : code;
    greatest = code > greatest ? code : greatest;
    words[index] = static_cast<int64_t>(KeepsWords ? words[index] | (code << shift) : code);
  }
  return greatest;
}

uint64_t deposit_bits(std::span<const int64_t> values, const uint8_t* nulls, int64_t base, unsigned shift,
                      int64_t* words) {
  if (nulls == nullptr)
    return shift == 0 ? deposit<false, false>(values, nulls, base, shift, words)
                      : deposit<false, true>(values, nulls, base, shift, words);
  return shift == 0 ? deposit<true, false>(values, nulls, base, shift, words)
                    : deposit<true, true>(values, nulls, base, shift, words);
}

void extract_bits(std::span<const int64_t> words, unsigned shift, uint64_t mask, int64_t base,
                  int64_t* HWY_RESTRICT output) {
  for (size_t index = 0; index < words.size(); ++index)
    output[index] = static_cast<int64_t>(((static_cast<uint64_t>(words[index]) >> shift) & mask) + base);
}

void spread_over_lanes(std::span<uint32_t> numbers, unsigned bits) {
  const uint32_t mask = (1U << bits) - 1;
  for (size_t index = 0; index < numbers.size(); ++index)
    numbers[index] = (numbers[index] << bits) | (static_cast<uint32_t>(index) & mask);
}

} // namespace volley::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volley::kernels {

HWY_EXPORT(find_extremes);
HWY_EXPORT(widen_64);
HWY_EXPORT(widen_32);
HWY_EXPORT(narrow);
HWY_EXPORT(divide_into_reals);
HWY_EXPORT(replace_nulls);
HWY_EXPORT(flag_equal);
HWY_EXPORT(code_in_range);
HWY_EXPORT(combine_codes);
HWY_EXPORT(mix_hashes);
HWY_EXPORT(high_bits);
HWY_EXPORT(deposit_bits);
HWY_EXPORT(extract_bits);
HWY_EXPORT(spread_over_lanes);

extremes find_extremes(std::span<const int64_t> values) {
  return HWY_DYNAMIC_DISPATCH(find_extremes)(values);
}

void widen(const char* input, size_t width, int64_t base, std::span<int64_t> output) {
  HWY_DYNAMIC_DISPATCH(widen_64)(input, width, base, output);
}

void widen(const char* input, size_t width, uint32_t base, std::span<uint32_t> output) {
  HWY_DYNAMIC_DISPATCH(widen_32)(input, width, base, output);
}

void narrow(std::span<const int64_t> values, int64_t base, size_t width, char* output) {
  HWY_DYNAMIC_DISPATCH(narrow)(values, base, width, output);
}

void divide_into_reals(std::span<int64_t> values, double divisor) {
  HWY_DYNAMIC_DISPATCH(divide_into_reals)(values, divisor);
}

void replace_nulls(std::span<const int64_t> values, const uint8_t* nulls, int64_t filler, int64_t* output) {
  HWY_DYNAMIC_DISPATCH(replace_nulls)(values, nulls, filler, output);
}

void code_in_range(std::span<const int64_t> values, const uint8_t* nulls, int64_t base, uint64_t greatest,
                   uint64_t* output) {
  HWY_DYNAMIC_DISPATCH(code_in_range)(values, nulls, base, greatest, output);
}

bool flag_equal(std::span<const int64_t> values, int64_t wanted, uint8_t* flags) {
  return HWY_DYNAMIC_DISPATCH(flag_equal)(values, wanted, flags);
}

void combine_codes(std::span<uint64_t> codes, const uint64_t* more, uint64_t greatest) {
  HWY_DYNAMIC_DISPATCH(combine_codes)(codes, more, greatest);
}

void mix_hashes(std::span<const int64_t> words, bool first, uint64_t* hashes) {
  HWY_DYNAMIC_DISPATCH(mix_hashes)(words, first, hashes);
}

void high_bits(std::span<const uint64_t> words, unsigned shift, uint16_t* output) {
  HWY_DYNAMIC_DISPATCH(high_bits)(words, shift, output);
}

uint64_t deposit_bits(std::span<const int64_t> values, const uint8_t* nulls, int64_t base, unsigned shift,
                      int64_t* words) {
  return HWY_DYNAMIC_DISPATCH(deposit_bits)(values, nulls, base, shift, words);
}

void extract_bits(std::span<const int64_t> words, unsigned shift, uint64_t mask, int64_t base,
                  int64_t* output) {
  HWY_DYNAMIC_DISPATCH(extract_bits)(words, shift, mask, base, output);
}

void spread_over_lanes(std::span<uint32_t> numbers, unsigned bits) {
  HWY_DYNAMIC_DISPATCH(spread_over_lanes)(numbers, bits);
}

} // namespace volley::kernels
#endif
