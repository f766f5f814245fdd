#include "runtime/storage/stored_numbers.hpp"

#include "runtime/kernels/bit_packing.hpp"
#include "runtime/kernels/integers.hpp"
#include "runtime/kernels/selection.hpp"

#include <array>
#include <bit>

namespace volley {
namespace {

/// So many unpacked numbers stay in the fastest cache, and fill whole words when packed.
constexpr size_t piece_numbers = 1024;

/// Calls `use` with each piece's position and its numbers.
template <class Number, class User>
void for_each_piece(const stored_numbers& numbers, size_t first, size_t count, uint64_t base,
                    const User& use) {
  alignas(64) std::array<Number, piece_numbers> unpacked;
  for (size_t done = 0; done < count; done += piece_numbers) {
    const std::span<Number> piece{unpacked.data(), std::min(piece_numbers, count - done)};
    kernels::unpack_bits(numbers.data.data(), numbers.bits(), first + done, base, piece);
    use(done, piece);
  }
}

} // namespace

stored_numbers stored_numbers::of(const shared_array<int64_t>& values) {
  if (values.empty())
    return {};
  const auto [min, max] = kernels::find_extremes(values.span());
  stored_numbers stored{min, max};
  if (stored.is_full_width()) {
    stored.data = values.as<char>();
  } else if (min < max) {
    buffer<uint64_t> words{stored.bytes_for(values.size()) / sizeof(uint64_t)};
    kernels::pack_bits(values.span(), min, stored.bits(), words.data());
    stored.data = words.share().as<char>();
  }
  return stored;
}

template <class Narrow>
stored_numbers stored_numbers::of_narrow(std::span<const Narrow> values) {
  buffer<int64_t> wide{values.size()};
  kernels::widen(reinterpret_cast<const char*>(values.data()), sizeof(Narrow), 0, {wide.data(), wide.size()});
  return of(wide.share());
}

template stored_numbers stored_numbers::of_narrow(std::span<const uint8_t> values);
template stored_numbers stored_numbers::of_narrow(std::span<const uint32_t> values);

unsigned stored_numbers::bits() const {
  const unsigned needed = std::bit_width(static_cast<uint64_t>(max) - static_cast<uint64_t>(min));
  return needed <= kernels::most_packed_bits ? needed : 64;
}

void stored_numbers::read(size_t first, std::span<int64_t> output) const {
  if (min == max)
    std::ranges::fill(output, min);
  else if (is_full_width())
    std::ranges::copy(data.as<int64_t>().span().subspan(first, output.size()), output.begin());
  else
    kernels::unpack_bits(data.data(), bits(), first, min, output);
}

void stored_numbers::read(size_t first, std::span<uint32_t> output) const {
  if (min == max)
    std::ranges::fill(output, min);
  else
    kernels::unpack_bits(data.data(), bits(), first, min, output);
}

void stored_numbers::read_marked(size_t first, size_t count, std::span<const uint64_t> bitmap,
                                 int64_t* output) const {
  const auto keep_marked = [&](size_t done, std::span<const int64_t> piece) {
    output += kernels::keep_marked(piece, bitmap.data() + (done / bitmap_word_bits), output);
  };
  if (min == max)
    std::fill_n(output, kernels::count_set_bits(bitmap), min);
  else if (is_full_width())
    keep_marked(0, {reinterpret_cast<const int64_t*>(data.data()) + first, count});
  else
    for_each_piece<int64_t>(*this, first, count, min, keep_marked);
}

void stored_numbers::gather(row_span indexes, int64_t* output) const {
  if (min == max)
    std::fill_n(output, indexes.size(), min);
  else if (is_full_width())
    std::ranges::transform(indexes, output,
                           [all = data.as<int64_t>().data()](uint32_t at) { return all[at]; });
  else
    kernels::gather_bits(data.data(), bits(), indexes, min, output);
}

void stored_numbers::mark_in_range(size_t first, size_t count, int64_t least, int64_t greatest,
                                   uint64_t* bitmap) const {
  constexpr unsigned most_narrow_bits = 25;
  const uint64_t distance = static_cast<uint64_t>(greatest) - static_cast<uint64_t>(least);
  // Numbers are unpacked as their distance from `least`, which wraps below it.
  const uint64_t base = static_cast<uint64_t>(min) - static_cast<uint64_t>(least);
  const auto mark = [&]<class Number>(size_t done, std::span<Number> piece) {
    kernels::mark_in_range(reinterpret_cast<const char*>(piece.data()), sizeof(Number), piece.size(), 0,
                           distance, bitmap + (done / bitmap_word_bits));
  };
  if (least == min && greatest == max)
    std::fill_n(bitmap, bitmap_words_for(count), UINT64_MAX);
  else if (is_full_width())
    kernels::mark_in_range(data.data() + (first * sizeof(int64_t)), sizeof(int64_t), count, least, distance,
                           bitmap);
  else if (bits() <= most_narrow_bits)
    for_each_piece<uint32_t>(*this, first, count, base, mark);
  else
    for_each_piece<int64_t>(*this, first, count, base, mark);
}

void stored_numbers::prefetch(size_t first, size_t count) const {
  constexpr size_t line_bytes = 64;
  const size_t end = std::min((first + count) * bits() / 8, data.size());
  for (size_t offset = first * bits() / 8; offset < end; offset += line_bytes)
    __builtin_prefetch(data.data() + offset, 0, 2);
}

} // namespace volley
