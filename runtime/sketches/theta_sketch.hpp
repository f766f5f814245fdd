#pragma once

#include "runtime/sketches/hash_set.hpp"

#include <string>
#include <string_view>

namespace volley {

/// The 2^`size_bits` least of some distinct hashes. They are a sample that any other such sketch shares, so
/// sets can be intersected and subtracted. Its bytes do not depend on the order in which anything was added.
class theta_sketch {
public:
  static constexpr uint8_t least_size_bits = 4;
  static constexpr uint8_t default_size_bits = 14;
  static constexpr uint8_t most_size_bits = 26;

  explicit theta_sketch(uint8_t size_bits) : size_bits_{size_bits} {}
  static theta_sketch of(std::string_view bytes);

  /// The hash is not 0.
  void add(uint64_t hash) {
    if (hash <= threshold_)
      add_to_sample(hash);
  }

  void merge(std::string_view bytes);
  /// Keeps the hashes that the other has, or else those that it lacks.
  void filter_by(std::string_view bytes, bool keeps_shared);

  double estimate() const;
  /// The standard error of the estimate.
  double deviation() const;

  std::string to_bytes() const;
  size_t size_bytes() const { return hashes_.size_bytes(); }

private:
  struct sample {
    uint64_t threshold = 0;
    buffer<uint64_t> hashes; ///< In order.

    double share() const;
  };

  sample least_hashes() const;
  void add_to_sample(uint64_t hash);
  void lower_threshold(uint64_t threshold);

  uint8_t size_bits_;
  uint64_t threshold_ = UINT64_MAX; ///< Every hash up to this one is kept.
  hash_set hashes_;                 ///< Up to twice the size, so that it is seldom cut back.
};

} // namespace volley
