#include "runtime/sketches/theta_sketch.hpp"

#include "runtime/sketches/sketch_bytes.hpp"

#include <cmath>

namespace volley {

theta_sketch theta_sketch::of(std::string_view bytes) {
  theta_sketch sketch{sketch_reader{sketch_kind::theta, bytes}.size_bits()};
  sketch.merge(bytes);
  return sketch;
}

double theta_sketch::sample::share() const {
  return std::ldexp(static_cast<double>(threshold) + 1, -64);
}

theta_sketch::sample theta_sketch::least_hashes() const {
  sample least{threshold_, hashes_.sorted()};
  if (const size_t size = size_t{1} << size_bits_; least.hashes.size() > size) {
    least.threshold = least.hashes[size] - 1;
    least.hashes.resize(size);
  }
  return least;
}

void theta_sketch::add_to_sample(uint64_t hash) {
  hashes_.insert(hash);
  if (hashes_.size() >= size_t{2} << size_bits_)
    lower_threshold(least_hashes().threshold);
}

void theta_sketch::lower_threshold(uint64_t threshold) {
  if (threshold < threshold_) {
    threshold_ = threshold;
    hashes_.keep_up_to(threshold);
  }
}

void theta_sketch::merge(std::string_view bytes) {
  sketch_reader other{sketch_kind::theta, bytes};
  other.expect(other.size_bits() >= least_size_bits && other.size_bits() <= most_size_bits);
  lower_threshold(other.read<uint64_t>());
  for (uint64_t last = 0; other.remaining_bytes() > 0 && last <= threshold_;) {
    const auto hash = other.read<uint64_t>();
    other.expect(hash > last);
    add(last = hash);
  }
}

void theta_sketch::filter_by(std::string_view bytes, bool keeps_shared) {
  const sample other = of(bytes).least_hashes();
  const sample own = least_hashes();
  threshold_ = std::min(own.threshold, other.threshold);
  hashes_ = {};
  const uint64_t* candidate = other.hashes.begin();
  for (const uint64_t hash : own.hashes) {
    while (candidate != other.hashes.end() && *candidate < hash)
      ++candidate;
    if ((candidate != other.hashes.end() && *candidate == hash) == keeps_shared)
      add(hash);
  }
}

double theta_sketch::estimate() const {
  const sample least = least_hashes();
  return static_cast<double>(least.hashes.size()) / least.share();
}

double theta_sketch::deviation() const {
  // An empty sample does not prove an empty set, hence the one more.
  const sample least = least_hashes();
  return std::sqrt(static_cast<double>(least.hashes.size() + 1) * (1 - least.share())) / least.share();
}

std::string theta_sketch::to_bytes() const {
  const sample least = least_hashes();
  sketch_writer output{sketch_kind::theta, size_bits_};
  output.write(least.threshold);
  output.write_all(least.hashes.span());
  return output.finish();
}

} // namespace volley
