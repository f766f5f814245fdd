#include "runtime/sketches/quantile_sketch.hpp"

#include "runtime/base/error.hpp"
#include "runtime/sketches/exact_quantiles.hpp"
#include "runtime/sketches/sketch_bytes.hpp"
#include "runtime/sketches/stable_hash.hpp"
#include "runtime/sorting/word_sort.hpp"

#include <bit>

namespace volley {
namespace {

/// With these, no count can pass 64 bits.
constexpr size_t most_levels = 46;

} // namespace

quantile_sketch quantile_sketch::of(std::string_view bytes) {
  quantile_sketch sketch{sketch_reader{sketch_kind::quantiles, bytes}.size_bits()};
  sketch.merge(bytes);
  return sketch;
}

buffer<double>& quantile_sketch::writable_level(size_t height) {
  if (height >= most_levels)
    throw query_error{error_category::invalid_input, "A quantile sketch stands for too many numbers."};
  if (height >= level_count())
    upper_levels_.resize(height);
  return height == 0 ? newest_ : upper_levels_[height - 1];
}

void quantile_sketch::compact() {
  for (size_t height = 0; height < level_count(); ++height) {
    if (level(height).size() < level_capacity())
      continue;
    buffer<double>& above = writable_level(height + 1);
    buffer<double>& full = writable_level(height);
    const size_t left_over = full.size() % 2;
    const std::span<double> pairs{full.data() + left_over, full.size() - left_over};
    sort_reals(pairs);
    coin_ = stable_hash(coin_ + std::bit_cast<uint64_t>(pairs[pairs.size() / 2]));
    double* moved = above.extend(pairs.size() / 2);
    for (size_t index = coin_ % 2; index < pairs.size(); index += 2)
      *moved++ = pairs[index];
    full.resize(left_over);
  }
}

void quantile_sketch::merge(std::string_view bytes) {
  sketch_reader other{sketch_kind::quantiles, bytes};
  other.expect(other.size_bits() >= least_size_bits && other.size_bits() <= most_size_bits);
  min_ = std::min(min_, other.read<double>());
  max_ = std::max(max_, other.read<double>());
  for (size_t height = 0; other.remaining_bytes() > 0; ++height) {
    buffer<double>& numbers = writable_level(height);
    for (auto count = other.read<uint32_t>(); count > 0; --count) {
      numbers.push_back(other.read<double>());
      other.expect(!std::isnan(numbers.back()));
    }
  }
  compact();
}

uint64_t quantile_sketch::count() const {
  uint64_t total = 0;
  for (size_t height = 0; height < level_count(); ++height)
    total += level(height).size() << height;
  return total;
}

std::vector<double> quantile_sketch::quantiles(std::span<const double> fractions) const {
  std::vector<std::pair<double, uint64_t>> weighted;
  for (size_t height = 0; height < level_count(); ++height)
    for (const double number : level(height))
      weighted.emplace_back(number, uint64_t{1} << height);
  std::ranges::sort(weighted);
  uint64_t total = 0;
  for (auto& [number, weight] : weighted)
    weight = total += weight;
  std::vector<double> found;
  for (const double fraction : fractions) {
    if (!(fraction >= 0 && fraction <= 1))
      throw query_error{error_category::invalid_input,
                        "A quantile's fraction must be from 0 to 1, but is {}.", fraction};
    const uint64_t position = quantile_position(total, fraction);
    if (total == 0)
      found.push_back(NAN);
    else if (position == 0 || position >= total - 1)
      found.push_back(position == 0 ? min_ : max_);
    else
      found.push_back(
          std::ranges::upper_bound(weighted, position, {}, &std::pair<double, uint64_t>::second)->first);
  }
  return found;
}

uint64_t quantile_sketch::count_below(double bound) const {
  uint64_t total = 0;
  for (size_t height = 0; height < level_count(); ++height)
    total += static_cast<uint64_t>(
                 std::ranges::count_if(level(height), [bound](double number) { return number < bound; }))
             << height;
  return total;
}

std::string quantile_sketch::to_bytes() const {
  sketch_writer output{sketch_kind::quantiles, size_bits_};
  output.write(min_);
  output.write(max_);
  for (size_t height = 0; height < level_count(); ++height) {
    output.write(static_cast<uint32_t>(level(height).size()));
    output.write_all(level(height).span());
  }
  return output.finish();
}

std::string quantile_sketch::describe() const {
  return fmt::format("Quantile sketch: k {}, count {}, min {}, max {}", 1U << size_bits_, count(), min_,
                     max_);
}

size_t quantile_sketch::size_bytes() const {
  return (upper_levels_.empty() ? newest_.capacity() : level_count() * level_capacity()) * sizeof(double);
}

} // namespace volley
