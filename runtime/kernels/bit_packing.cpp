#include "runtime/kernels/bit_packing.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/bit_packing.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volley::kernels::HWY_NAMESPACE { // NOLINT(readability-identifier-naming)

namespace hn = hwy::HWY_NAMESPACE;

/// Unpacks one vector of numbers in every `stride`, which is a multiple of 8. Such vectors all start at the
/// same bit of a byte, so the same shuffles and shifts serve them all.
template <class Lane>
void unpack_vectors(const char* packed, unsigned bits, size_t first, Lane base, size_t stride, size_t count,
                    Lane* HWY_RESTRICT output) {
  constexpr unsigned lane_bits = 8 * sizeof(Lane);
  const hn::ScalableTag<Lane> lanes;
  constexpr size_t lane_count = hn::MaxLanes(lanes);
  Lane low_words[lane_count];
  Lane high_words[lane_count];
  Lane low_shifts[lane_count];
  Lane high_shifts[lane_count];
  for (size_t lane = 0; lane < lane_count; ++lane) {
    const size_t start = (first * bits % 8) + (lane * bits);
    low_words[lane] = start / lane_bits;
    high_words[lane] = std::min((start / lane_bits) + 1, lane_count - 1);
    low_shifts[lane] = start % lane_bits;
    // Where the second word gives nothing, its bits land above the mask.
    high_shifts[lane] = std::min<size_t>(lane_bits - (start % lane_bits), lane_bits - 1);
  }
  const auto low_word = hn::SetTableIndices(lanes, low_words);
  const auto high_word = hn::SetTableIndices(lanes, high_words);
  const auto low_shift = hn::LoadU(lanes, low_shifts);
  const auto high_shift = hn::LoadU(lanes, high_shifts);
  const auto mask = hn::Set(lanes, static_cast<Lane>((uint64_t{1} << bits) - 1));

  const hn::Repartition<uint8_t, decltype(lanes)> bytes;
  const auto* input = reinterpret_cast<const uint8_t*>(packed) + (first * bits / 8);
  for (size_t done = 0; done < count; done += stride, input += stride * bits / 8) {
    const auto words = hn::BitCast(lanes, hn::LoadU(bytes, input));
    const auto numbers = hn::Or(hn::Shr(hn::TableLookupLanes(words, low_word), low_shift),
                                hn::Shl(hn::TableLookupLanes(words, high_word), high_shift));
    hn::StoreU(hn::Add(hn::And(numbers, mask), hn::Set(lanes, base)), lanes, output + done);
  }
}

template <class Lane>
void unpack_lanes(const char* packed, unsigned bits, size_t first, uint64_t base, size_t count,
                  Lane* output) {
  size_t done = 0;
#if HWY_TARGET <= HWY_AVX2
  constexpr size_t lane_count = hn::MaxLanes(hn::ScalableTag<Lane>{});
  constexpr size_t stride = lane_count < 8 ? 8 : lane_count;
  if (bits + 7 <= 8 * sizeof(Lane) && count >= 2 * stride) {
    done = count - (count % stride);
    for (size_t lane = 0; lane < stride; lane += lane_count)
      unpack_vectors<Lane>(packed, bits, first + lane, base, stride, done, output + lane);
  }
#endif
  for (; done < count; ++done)
    output[done] = static_cast<Lane>(packed_number_at(packed, bits, first + done) + base);
}

void unpack_64(const char* packed, unsigned bits, size_t first, uint64_t base, std::span<int64_t> output) {
  unpack_lanes(packed, bits, first, base, output.size(), reinterpret_cast<uint64_t*>(output.data()));
}

void unpack_32(const char* packed, unsigned bits, size_t first, uint64_t base, std::span<uint32_t> output) {
  unpack_lanes(packed, bits, first, base, output.size(), output.data());
}

void gather_64(const char* packed, unsigned bits, std::span<const uint32_t> indexes, uint64_t base,
               int64_t* HWY_RESTRICT output) {
  for (size_t index = 0; index < indexes.size(); ++index)
    output[index] = static_cast<int64_t>(packed_number_at(packed, bits, indexes[index]) + base);
}

void pack_64(std::span<const int64_t> values, int64_t base, unsigned bits, uint64_t* HWY_RESTRICT output) {
  uint64_t word = 0;
  unsigned filled = 0;
  for (const int64_t each : values) {
    const uint64_t number = static_cast<uint64_t>(each) - static_cast<uint64_t>(base);
    word |= number << filled;
    *output = word;
    filled += bits;
    const bool is_full = filled >= 64;
    filled %= 64;
    output += is_full ? 1 : 0;
    word = is_full ? number >> (bits - filled) : word;
  }
  if (filled > 0)
    *output = word;
}

} // namespace volley::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volley::kernels {

HWY_EXPORT(unpack_64);
HWY_EXPORT(unpack_32);
HWY_EXPORT(gather_64);
HWY_EXPORT(pack_64);

void pack_bits(std::span<const int64_t> values, int64_t base, unsigned bits, uint64_t* output) {
  HWY_DYNAMIC_DISPATCH(pack_64)(values, base, bits, output);
}

void unpack_bits(const char* packed, unsigned bits, size_t first, uint64_t base, std::span<int64_t> output) {
  HWY_DYNAMIC_DISPATCH(unpack_64)(packed, bits, first, base, output);
}

void unpack_bits(const char* packed, unsigned bits, size_t first, uint64_t base, std::span<uint32_t> output) {
  HWY_DYNAMIC_DISPATCH(unpack_32)(packed, bits, first, base, output);
}

void gather_bits(const char* packed, unsigned bits, std::span<const uint32_t> indexes, uint64_t base,
                 int64_t* output) {
  HWY_DYNAMIC_DISPATCH(gather_64)(packed, bits, indexes, base, output);
}

} // namespace volley::kernels
#endif
