#include "runtime/kernels/selection.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/selection.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volley::kernels::HWY_NAMESPACE { // NOLINT(readability-identifier-naming)

namespace hn = hwy::HWY_NAMESPACE;

template <class Number>
void mark_numbers(const Number* numbers, size_t count, Number least, Number distance, uint64_t* bitmap) {
  const hn::ScalableTag<Number> lanes;
  size_t first = 0;
  for (; first + bitmap_word_bits <= count; first += bitmap_word_bits) {
    uint64_t outside = 0;
    for (size_t bit = 0; bit < bitmap_word_bits; bit += hn::Lanes(lanes)) {
      const auto shifted = hn::Sub(hn::LoadU(lanes, numbers + first + bit), hn::Set(lanes, least));
      uint64_t bits = 0;
      hn::StoreMaskBits(lanes, hn::Gt(shifted, hn::Set(lanes, distance)), reinterpret_cast<uint8_t*>(&bits));
      outside |= bits << bit;
    }
    bitmap[first / bitmap_word_bits] |= ~outside;
  }
  for (size_t index = first; index < count; ++index)
    if (static_cast<Number>(numbers[index] - least) <= distance)
      bitmap[first / bitmap_word_bits] |= uint64_t{1} << (index - first);
}

void mark_in_range(const char* numbers, size_t width, size_t count, uint64_t least, uint64_t distance,
                   uint64_t* bitmap) {
  if (width == 4)
    mark_numbers<uint32_t>(reinterpret_cast<const uint32_t*>(numbers), count, least, distance, bitmap);
  else
    mark_numbers<uint64_t>(reinterpret_cast<const uint64_t*>(numbers), count, least, distance, bitmap);
}

size_t count_set_bits(std::span<const uint64_t> bitmap) {
  size_t count = 0;
  for (const uint64_t word : bitmap)
    count += hwy::PopCount(word);
  return count;
}

/// Stores the lanes whose bit is set side by side, and returns how many there are. It writes a whole vector.
template <class Lanes>
HWY_INLINE size_t store_marked(Lanes lanes, hn::Vec<Lanes> values, const uint8_t* bits,
                               hn::TFromD<Lanes>* output) {
#if HWY_TARGET <= HWY_AVX3
  // Compressing straight into memory is very slow on some processors.
  const auto chosen = hn::LoadMaskBits(lanes, bits);
  hn::StoreU(hn::Compress(values, chosen), lanes, output);
  return hn::CountTrue(lanes, chosen);
#else
  return hn::CompressBitsStore(values, bits, lanes, output);
#endif
}

size_t list_set_bits(std::span<const uint64_t> bitmap, uint32_t first, uint32_t* HWY_RESTRICT positions) {
  size_t count = 0;
#if HWY_TARGET <= HWY_AVX2
  // Listing a word by vectors takes as long as finding so many of its bits one by one.
  constexpr size_t least_bits_per_word = HWY_TARGET <= HWY_AVX3 ? 1 : 3;
  if (count_set_bits(bitmap) >= bitmap.size() * least_bits_per_word) {
    const hn::ScalableTag<uint32_t> lanes;
    const auto* const bytes = reinterpret_cast<const uint8_t*>(bitmap.data());
    auto rows = hn::Iota(lanes, first);
    for (size_t bit = 0; bit < bitmap.size() * bitmap_word_bits; bit += hn::Lanes(lanes)) {
      count += store_marked(lanes, rows, bytes + (bit / 8), positions + count);
      rows = hn::Add(rows, hn::Set(lanes, hn::Lanes(lanes)));
    }
    return count;
  }
#endif
  for (uint64_t word : bitmap) {
    for (; word != 0; word &= word - 1)
      positions[count++] = first + __builtin_ctzll(word);
    first += bitmap_word_bits;
  }
  return count;
}

size_t keep_marked(std::span<const int64_t> values, const uint64_t* bitmap, int64_t* HWY_RESTRICT output) {
  size_t count = 0;
  size_t index = 0;
#if HWY_TARGET <= HWY_AVX2
  const hn::ScalableTag<int64_t> lanes;
  for (; index + 8 <= values.size(); index += 8) {
    for (size_t lane = 0; lane < 8; lane += hn::Lanes(lanes)) {
      const uint64_t bits = reinterpret_cast<const uint8_t*>(bitmap)[index / 8] >> lane;
      count += store_marked(lanes, hn::LoadU(lanes, values.data() + index + lane),
                            reinterpret_cast<const uint8_t*>(&bits), output + count);
    }
  }
#endif
  for (; index < values.size(); ++index) {
    output[count] = values[index];
    count += (bitmap[index / bitmap_word_bits] >> (index % bitmap_word_bits)) & 1U;
  }
  return count;
}

size_t list_nonzero(std::span<const uint32_t> values, uint32_t* HWY_RESTRICT positions) {
  const hn::ScalableTag<uint32_t> lanes;
  size_t count = 0;
  uint32_t index = 0;
  for (; index + hn::Lanes(lanes) <= values.size(); index += hn::Lanes(lanes)) {
    const auto chosen = hn::Not(hn::Eq(hn::LoadU(lanes, values.data() + index), hn::Zero(lanes)));
    hn::StoreU(hn::Compress(hn::Iota(lanes, index), chosen), lanes, positions + count);
    count += hn::CountTrue(lanes, chosen);
  }
  for (; index < values.size(); ++index) {
    positions[count] = index;
    count += values[index] != 0 ? 1 : 0;
  }
  return count;
}

size_t list_keys_in_bitmap(std::span<const int64_t> keys, bit_positions bits, const uint64_t* bitmap,
                           uint32_t* HWY_RESTRICT positions) {
  const auto* const words = reinterpret_cast<const uint32_t*>(bitmap);
  size_t count = 0;
#if HWY_TARGET > HWY_AVX3
  // Narrower vectors can neither multiply nor compare 64-bit numbers as quickly as this loop does.
  HWY_UNROLL(4)
  for (size_t index = 0; index < keys.size(); ++index) {
    const uint64_t position = bits.of(keys[index]);
    positions[count] = index;
    count += (words[position / 32] >> (position % 32)) & 1U;
  }
#else
  constexpr size_t piece = 256;
  HWY_ALIGN uint32_t wanted[piece];
  HWY_ALIGN uint32_t found[piece];
  HWY_ALIGN uint32_t listed[piece + 16];
  for (size_t first = 0; first < keys.size(); first += piece) {
    const size_t length = std::min(piece, keys.size() - first);
    for (size_t index = 0; index < length; ++index)
      wanted[index] = static_cast<uint32_t>(bits.of(keys[first + index]));
    for (size_t index = 0; index < length; ++index)
      found[index] = (words[wanted[index] / 32] >> (wanted[index] % 32)) & 1U;
    const size_t matches = list_nonzero({found, length}, listed);
    for (size_t index = 0; index < matches; ++index)
      positions[count + index] = listed[index] + first;
    count += matches;
  }
#endif
  return count;
}

} // namespace volley::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volley::kernels {

HWY_EXPORT(mark_in_range);
HWY_EXPORT(count_set_bits);
HWY_EXPORT(list_set_bits);
HWY_EXPORT(keep_marked);
HWY_EXPORT(list_nonzero);
HWY_EXPORT(list_keys_in_bitmap);

void mark_in_range(const char* numbers, size_t width, size_t count, uint64_t least, uint64_t distance,
                   uint64_t* bitmap) {
  HWY_DYNAMIC_DISPATCH(mark_in_range)(numbers, width, count, least, distance, bitmap);
}

size_t count_set_bits(std::span<const uint64_t> bitmap) {
  return HWY_DYNAMIC_DISPATCH(count_set_bits)(bitmap);
}

size_t list_set_bits(std::span<const uint64_t> bitmap, uint32_t first, uint32_t* positions) {
  return HWY_DYNAMIC_DISPATCH(list_set_bits)(bitmap, first, positions);
}

size_t keep_marked(std::span<const int64_t> values, const uint64_t* bitmap, int64_t* output) {
  return HWY_DYNAMIC_DISPATCH(keep_marked)(values, bitmap, output);
}

size_t list_keys_in_bitmap(std::span<const int64_t> keys, bit_positions bits, const uint64_t* bitmap,
                           uint32_t* positions) {
  return HWY_DYNAMIC_DISPATCH(list_keys_in_bitmap)(keys, bits, bitmap, positions);
}

namespace {

size_t list_nonzero(std::span<const uint32_t> values, uint32_t* positions) {
  return HWY_DYNAMIC_DISPATCH(list_nonzero)(values, positions);
}

} // namespace
} // namespace volley::kernels

volley::buffer<uint32_t> volley::nonzero_positions(std::span<const uint32_t> values) {
  constexpr size_t overrun = 16;
  buffer<uint32_t> positions{values.size() + overrun};
  positions.resize(kernels::list_nonzero(values, positions.data()));
  return positions;
}
#endif
