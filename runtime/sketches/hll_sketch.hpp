#pragma once

#include "runtime/sketches/hash_set.hpp"

#include <bit>
#include <string>
#include <string_view>

namespace volley {

/// HyperLogLog: counts distinct hashes in 2^`size_bits` bytes. While the hashes themselves take less room it
/// keeps them, and is exact. Its bytes do not depend on the order in which hashes or sketches were added.
class hll_sketch {
public:
  static constexpr uint8_t least_size_bits = 4;
  static constexpr uint8_t default_size_bits = 12;
  static constexpr uint8_t most_size_bits = 21;

  explicit hll_sketch(uint8_t size_bits) : size_bits_{size_bits} {}
  static hll_sketch of(std::string_view bytes);

  /// The hash is not 0.
  void add(uint64_t hash) {
    if (!registers_.empty())
      raise_register(hash);
    else
      add_exactly(hash);
  }

  /// If the other is smaller and no longer exact, this one shrinks to its size.
  void merge(std::string_view bytes);

  double estimate() const;
  /// The standard error of the estimate.
  double deviation() const;

  std::string to_bytes() const;
  std::string describe() const;
  size_t size_bytes() const { return hashes_.size_bytes() + registers_.size(); }

private:
  /// The rank looks only at bits that no size uses as an index, so registers can be folded into fewer.
  static constexpr uint64_t index_bits = (uint64_t{1} << most_size_bits) - 1;
  static constexpr uint8_t most_rank = 64 - most_size_bits + 1;

  void raise_register(uint64_t hash) {
    uint8_t& held = registers_[hash & (registers_.size() - 1)];
    held = std::max(held, static_cast<uint8_t>(std::countl_zero(hash | index_bits) + 1));
  }
  void add_exactly(uint64_t hash);
  void use_registers(uint8_t size_bits);
  void fold_in(std::span<const uint8_t> registers);

  uint8_t size_bits_;
  hash_set hashes_;
  buffer<uint8_t> registers_; ///< Empty while it is exact.
};

} // namespace volley
