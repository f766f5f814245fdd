#include "runtime/joins/key_filter.hpp"

#include <bit>

namespace volley {

void key_filter::prepare(kernels::extremes keys, size_t key_count) {
  constexpr size_t cached_bits = size_t{4} << 20U;
  constexpr size_t most_bits = size_t{32} << 20U;
  constexpr size_t ample_bits_per_key = 64;
  constexpr size_t least_bits_per_key = 8;
  const size_t hashed_bits = std::bit_ceil(std::max({std::min(key_count * ample_bits_per_key, cached_bits),
                                                     key_count * least_bits_per_key, bitmap_word_bits}));
  const uint64_t distance = static_cast<uint64_t>(keys.max) - static_cast<uint64_t>(keys.min);
  if (distance < std::min(4 * hashed_bits, most_bits))
    positions_ = {.base = keys.min, .multiplier = 1, .greatest = distance + 1};
  else if (hashed_bits <= most_bits)
    positions_ = {.multiplier = 0x9E3779B97F4A7C15,
                  .shift = static_cast<unsigned>(bitmap_word_bits) - std::countr_zero(hashed_bits),
                  .greatest = hashed_bits};
  else
    return;
  bits_.resize((positions_.greatest / bitmap_word_bits) + 1, 0);
}

void key_filter::add(std::span<const int64_t> keys) {
  uint64_t* const bits = bits_.data();
  const kernels::bit_positions positions = positions_;
  for (const int64_t key : keys) {
    const uint64_t position = positions.of(key);
    bits[position / bitmap_word_bits] |= uint64_t{1} << (position % bitmap_word_bits);
  }
}

buffer<uint32_t> key_filter::select(std::span<const int64_t> keys) const {
  buffer<uint32_t> rows{keys.size() + bitmap_word_bits};
  rows.resize(kernels::list_keys_in_bitmap(keys, positions_, bits_.data(), rows.data()));
  return rows;
}

} // namespace volley
