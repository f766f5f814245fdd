#include "runtime/sketches/hll_sketch.hpp"

#include "runtime/sketches/sketch_bytes.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <numbers>

namespace volley {
namespace {

enum class hll_form : uint8_t { hashes, registers };

/// What the registers that are still 0 weigh, given their share: the function sigma of Otmar Ertl's
/// estimator, which needs no table of biases.
double weight_of_unused(double share) {
  double total = share;
  double factor = 1;
  for (double before = -1; total != before; factor *= 2) {
    before = total;
    share *= share;
    total += share * factor;
  }
  return total;
}

} // namespace

hll_sketch hll_sketch::of(std::string_view bytes) {
  hll_sketch sketch{sketch_reader{sketch_kind::hll, bytes}.size_bits()};
  sketch.merge(bytes);
  return sketch;
}

void hll_sketch::add_exactly(uint64_t hash) {
  hashes_.insert(hash);
  if (hashes_.size() * sizeof hash > size_t{1} << size_bits_)
    use_registers(size_bits_);
}

void hll_sketch::use_registers(uint8_t size_bits) {
  size_bits_ = size_bits;
  const buffer<uint8_t> old = std::exchange(registers_, buffer<uint8_t>{size_t{1} << size_bits, 0});
  fold_in(old.span());
  for (const uint64_t hash : std::exchange(hashes_, {}).sorted())
    raise_register(hash);
}

void hll_sketch::fold_in(std::span<const uint8_t> registers) {
  for (; !registers.empty(); registers = registers.subspan(registers_.size()))
    std::transform(registers_.begin(), registers_.end(), registers.begin(), registers_.begin(),
                   [](uint8_t own, uint8_t other) { return std::max(own, std::min(other, most_rank)); });
}

void hll_sketch::merge(std::string_view bytes) {
  sketch_reader other{sketch_kind::hll, bytes};
  other.expect(other.size_bits() >= least_size_bits && other.size_bits() <= most_size_bits);
  if (other.read<hll_form>() == hll_form::hashes) {
    while (other.remaining_bytes() > 0) {
      const auto hash = other.read<uint64_t>();
      other.expect(hash != 0);
      add(hash);
    }
    return;
  }
  other.expect(other.remaining_bytes() == size_t{1} << other.size_bits());
  if (registers_.empty() || other.size_bits() < size_bits_)
    use_registers(std::min(size_bits_, other.size_bits()));
  const std::string_view registers = other.read_bytes(other.remaining_bytes());
  fold_in({reinterpret_cast<const uint8_t*>(registers.data()), registers.size()});
}

double hll_sketch::estimate() const {
  if (registers_.empty())
    return static_cast<double>(hashes_.size());
  std::array<uint32_t, most_rank + 1> counts{};
  for (const uint8_t rank : registers_)
    ++counts[rank];
  if (counts[0] == registers_.size())
    return 0;
  double weight = 0;
  for (size_t rank = most_rank; rank > 0; --rank)
    weight = (weight + counts[rank]) / 2;
  const auto size = static_cast<double>(registers_.size());
  weight += size * weight_of_unused(counts[0] / size);
  return size * size / (2 * std::numbers::ln2 * weight);
}

double hll_sketch::deviation() const {
  constexpr double error_of_one_register = 1.04;
  return registers_.empty() ? 0 : estimate() * error_of_one_register / std::sqrt(registers_.size());
}

std::string hll_sketch::to_bytes() const {
  sketch_writer output{sketch_kind::hll, size_bits_};
  output.write(registers_.empty() ? hll_form::hashes : hll_form::registers);
  output.write_all(hashes_.sorted().span());
  output.write_all(registers_.span());
  return output.finish();
}

std::string hll_sketch::describe() const {
  return fmt::format("HLL sketch: lgK {}, estimate {:.1f}, standard error {:.1f}", size_bits_, estimate(),
                     deviation());
}

} // namespace volley
