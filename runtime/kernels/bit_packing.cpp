#include "runtime/kernels/bit_packing.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/bit_packing.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volley::kernels::HWY_NAMESPACE { // NOLINT(readability-identifier-naming)

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET <= HWY_AVX2
constexpr size_t block_bytes = 16;

/// A vector each of whose 16-byte blocks is loaded from an offset of its own.
template <class Bytes>
HWY_INLINE auto load_blocks(Bytes bytes, const uint8_t* input, const size_t* offsets) {
  if constexpr (hn::MaxLanes(Bytes{}) == block_bytes) {
    return hn::LoadU(bytes, input + offsets[0]);
  } else {
    const hn::Half<Bytes> half;
    const size_t* const upper_offsets = offsets + (hn::MaxLanes(half) / block_bytes);
    return hn::Combine(bytes, load_blocks(half, input, upper_offsets), load_blocks(half, input, offsets));
  }
}

/// Unpacks rounds of 8 or 16 numbers, and returns how many numbers that made. Such rounds all start at the
/// same bit of a byte, so the same shuffles and shifts serve them all.
template <class Lane>
size_t unpack_rounds(const char* packed, unsigned bits, size_t first, Lane base, size_t count,
                     Lane* HWY_RESTRICT output) {
  const hn::ScalableTag<Lane> lanes;
  const hn::Repartition<uint8_t, decltype(lanes)> bytes;
  constexpr size_t lane_count = hn::MaxLanes(lanes);
  constexpr size_t round = lane_count < 8 ? 8 : lane_count;
  constexpr size_t block_lanes = block_bytes / sizeof(Lane);
  size_t offsets[round / block_lanes];
  Lane shuffles[round];
  Lane shifts[round];
  for (size_t lane = 0; lane < round; ++lane) {
    const size_t start = (first * bits % 8) + (lane * bits);
    if (lane % block_lanes == 0)
      offsets[lane / block_lanes] = start / 8;
    const size_t first_byte = (start / 8) - offsets[lane / block_lanes];
    shuffles[lane] = static_cast<Lane>(0x0706050403020100 + (first_byte * 0x0101010101010101));
    shifts[lane] = start % 8;
  }
  const auto mask = hn::Set(lanes, static_cast<Lane>((uint64_t{1} << bits) - 1));
  const auto* input = reinterpret_cast<const uint8_t*>(packed) + (first * bits / 8);
  size_t done = 0;
  for (; done + round <= count; done += round, input += round * bits / 8) {
    for (size_t lane = 0; lane < round; lane += lane_count) {
      const auto loaded = load_blocks(bytes, input, offsets + (lane / block_lanes));
      const auto words = hn::TableLookupBytes(loaded, hn::LoadU(lanes, shuffles + lane));
      const auto numbers = hn::And(hn::Shr(words, hn::LoadU(lanes, shifts + lane)), mask);
      hn::StoreU(hn::Add(numbers, hn::Set(lanes, base)), lanes, output + done + lane);
    }
  }
  return done;
}
#endif

template <class Lane>
void unpack_lanes(const char* packed, unsigned bits, size_t first, uint64_t base, size_t count,
                  Lane* output) {
  size_t done = 0;
#if HWY_TARGET <= HWY_AVX2
  constexpr size_t least_for_vectors = 16;
  if (bits + 7 <= 8 * sizeof(Lane) && count >= least_for_vectors)
    done = unpack_rounds<Lane>(packed, bits, first, base, count, output);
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

void scale_64(std::span<int64_t> numbers, uint32_t factor, uint64_t base) {
  for (int64_t& each : numbers)
    each = static_cast<int64_t>((uint64_t{static_cast<uint32_t>(each)} * factor) + base);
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
HWY_EXPORT(scale_64);

void scale_numbers(std::span<int64_t> numbers, uint32_t factor, uint64_t base) {
  HWY_DYNAMIC_DISPATCH(scale_64)(numbers, factor, base);
}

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
