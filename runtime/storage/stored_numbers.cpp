#include "runtime/storage/stored_numbers.hpp"

#include "runtime/kernels/bit_packing.hpp"
#include "runtime/kernels/selection.hpp"

#include <array>
#include <bit>
#include <numeric>

namespace volley {
namespace {

/// So many unpacked numbers stay in the fastest cache.
constexpr size_t piece_numbers = 1024;

uint64_t distance_between(int64_t lower, int64_t upper) {
  return static_cast<uint64_t>(upper) - static_cast<uint64_t>(lower);
}

/// What all the values' distances are multiples of, such as a day for dates.
uint64_t common_step(std::span<const int64_t> values, int64_t min) {
  uint64_t step = 0;
  for (size_t index = 0; index < values.size() && step != 1; ++index) {
    const bool is_repeat = index > 0 && values[index] == values[index - 1];
    if (const uint64_t distance = distance_between(min, values[index]);
        !is_repeat && (step == 0 || distance % step != 0))
      step = std::gcd(step, distance);
  }
  return step;
}

int64_t base_at(const stored_numbers& numbers, size_t index) {
  return numbers.has_block_bases ? numbers.block_bounds[index / segment_block_rows].min : numbers.min;
}

/// Calls `use(done, length, base)` for runs of at most `most` numbers that share a base.
template <class User>
void for_each_run(const stored_numbers& numbers, size_t first, size_t count, size_t most, const User& use) {
  for (size_t done = 0; done < count;) {
    const size_t index = first + done;
    const size_t with_base =
        numbers.has_block_bases ? segment_block_rows - (index % segment_block_rows) : most;
    const size_t length = std::min({most, with_base, count - done});
    use(done, length, base_at(numbers, index));
    done += length;
  }
}

void pack_numbers(std::span<const int64_t> values, stored_numbers& stored) {
  buffer<uint64_t> words{((values.size() * stored.bits) + 63) / 64};
  std::array<int64_t, piece_numbers> steps;
  for_each_run(stored, 0, values.size(), piece_numbers, [&](size_t done, size_t length, int64_t base) {
    std::span<const int64_t> piece = values.subspan(done, length);
    if (stored.step != 1) {
      std::ranges::transform(piece, steps.begin(),
                             [&](int64_t each) { return distance_between(base, each) / stored.step; });
      piece = {steps.data(), length};
    }
    kernels::pack_bits(piece, stored.step == 1 ? base : 0, stored.bits,
                       words.data() + (done * stored.bits / 64));
  });
  stored.data = words.share().as<char>();
}

shared_array<kernels::extremes> find_block_bounds(std::span<const int64_t> values) {
  buffer<kernels::extremes> bounds;
  for (size_t first = 0; first < values.size(); first += segment_block_rows)
    bounds.push_back(
        kernels::find_extremes(values.subspan(first, std::min(segment_block_rows, values.size() - first))));
  return bounds.share();
}

stored_numbers store_numbers(const shared_array<int64_t>& values, bool may_have_step) {
  if (values.empty())
    return {};
  stored_numbers stored{.min = INT64_MAX, .max = INT64_MIN, .block_bounds = find_block_bounds(values.span())};
  uint64_t widest_block = 1;
  for (const auto [min, max] : stored.block_bounds) {
    stored.min = std::min(stored.min, min);
    stored.max = std::max(stored.max, max);
    widest_block = std::max(widest_block, distance_between(min, max));
  }
  uint64_t distance = distance_between(stored.min, stored.max);
  if (distance == 0)
    return stored;
  // Bases make reading at random slower, so they must save at least two bits.
  if (widest_block <= distance / 4 &&
      static_cast<unsigned>(std::bit_width(widest_block)) <= kernels::most_packed_bits) {
    stored.has_block_bases = true;
    distance = widest_block;
  }
  if (const uint64_t step = may_have_step ? common_step(values.span(), stored.min) : 1;
      step > 2 && step <= UINT32_MAX && distance / step <= UINT32_MAX)
    stored.step = step;
  stored.bits = std::max<uint32_t>(std::bit_width(distance / stored.step), 1);
  if (stored.bits > kernels::most_packed_bits)
    return {.min = stored.min,
            .max = stored.max,
            .bits = 64,
            .block_bounds = stored.block_bounds,
            .data = values.as<char>()};
  pack_numbers(values.span(), stored);
  return stored;
}

/// The lowest 32 bits of the values are enough if they all lie within so many.
template <class Number>
void mark_unpacked(const stored_numbers& numbers, size_t first, size_t count, int64_t least,
                   uint64_t distance, uint64_t* bitmap) {
  alignas(64) std::array<Number, piece_numbers> unpacked;
  for (size_t done = 0; done < count; done += piece_numbers) {
    const std::span<Number> piece{unpacked.data(), std::min(piece_numbers, count - done)};
    numbers.read(first + done, piece);
    kernels::mark_in_range(reinterpret_cast<const char*>(piece.data()), sizeof(Number), piece.size(), least,
                           distance, bitmap + (done / bitmap_word_bits));
  }
}

} // namespace

stored_numbers stored_numbers::of(const shared_array<int64_t>& values) {
  return store_numbers(values, true);
}

template <class Narrow>
stored_numbers stored_numbers::of_narrow(std::span<const Narrow> values) {
  buffer<int64_t> wide{values.size()};
  kernels::widen(reinterpret_cast<const char*>(values.data()), sizeof(Narrow), 0, {wide.data(), wide.size()});
  return store_numbers(wide.share(), false);
}

template stored_numbers stored_numbers::of_narrow(std::span<const uint8_t> values);
template stored_numbers stored_numbers::of_narrow(std::span<const uint32_t> values);

void stored_numbers::read(size_t first, std::span<int64_t> output) const {
  if (bits == 0) {
    std::ranges::fill(output, min);
  } else if (is_full_width()) {
    std::copy_n(reinterpret_cast<const int64_t*>(data.data()) + first, output.size(), output.begin());
  } else {
    for_each_run(*this, first, output.size(), output.size(), [&](size_t done, size_t length, int64_t base) {
      kernels::unpack_bits(data.data(), bits, first + done, step == 1 ? base : 0,
                           output.subspan(done, length));
      if (step != 1)
        kernels::scale_numbers(output.subspan(done, length), step, base);
    });
  }
}

void stored_numbers::read(size_t first, std::span<uint32_t> output) const {
  if (bits == 0) {
    std::ranges::fill(output, static_cast<uint32_t>(min));
    return;
  }
  for_each_run(*this, first, output.size(), output.size(), [&](size_t done, size_t length, int64_t base) {
    kernels::unpack_bits(data.data(), bits, first + done, base, output.subspan(done, length));
  });
}

void stored_numbers::read_marked(size_t first, size_t count, std::span<const uint64_t> bitmap,
                                 int64_t* output) const {
  alignas(64) std::array<int64_t, piece_numbers> unpacked;
  for (size_t done = 0; done < count; done += piece_numbers) {
    const std::span<int64_t> piece{unpacked.data(), std::min(piece_numbers, count - done)};
    read(first + done, piece);
    output += kernels::keep_marked(piece, bitmap.data() + (done / bitmap_word_bits), output);
  }
}

void stored_numbers::gather(row_span indexes, int64_t* output) const {
  if (bits == 0) {
    std::fill_n(output, indexes.size(), min);
  } else if (is_full_width()) {
    std::ranges::transform(indexes, output,
                           [all = data.as<int64_t>().data()](uint32_t at) { return all[at]; });
  } else if (step == 1 && !has_block_bases) {
    kernels::gather_bits(data.data(), bits, indexes, min, output);
  } else {
    kernels::gather_bits(data.data(), bits, indexes, 0, output);
    for (size_t at = 0; at < indexes.size(); ++at)
      output[at] =
          static_cast<int64_t>((static_cast<uint64_t>(output[at]) * step) + base_at(*this, indexes[at]));
  }
}

void stored_numbers::mark_in_range(size_t first, size_t count, int64_t least, int64_t greatest,
                                   uint64_t* bitmap) const {
  constexpr unsigned most_narrow_bits = 25;
  const uint64_t distance = distance_between(least, greatest);
  if (least == min && greatest == max)
    std::fill_n(bitmap, bitmap_words_for(count), UINT64_MAX);
  else if (bits <= most_narrow_bits && step == 1 && distance_between(min, max) <= UINT32_MAX)
    mark_unpacked<uint32_t>(*this, first, count, least, distance, bitmap);
  else
    mark_unpacked<int64_t>(*this, first, count, least, distance, bitmap);
}

void stored_numbers::prefetch(size_t first, size_t count) const {
  constexpr size_t line_bytes = 64;
  const size_t end = std::min((first + count) * bits / 8, data.size());
  for (size_t offset = first * bits / 8; offset < end; offset += line_bytes)
    __builtin_prefetch(data.data() + offset, 0, 2);
}

} // namespace volley
