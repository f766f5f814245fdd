#pragma once

#include "runtime/sorting/row_order.hpp"

#include <mutex>
#include <optional>

namespace volley {

/// How far the first rows of an order reach in its first key, as far as the partitions of a stage have found.
/// Their scan skips the rows that sort later. Thread-safe.
class sort_cutoff {
public:
  explicit sort_cutoff(order_key key) : key_{key} {}

  const order_key& key() const { return key_; }

  /// Says that enough rows have this value or an earlier one.
  void tighten(value bound) {
    const std::scoped_lock lock{mutex_};
    if (!bound_ || compare_for(key_, bound, *bound_) < 0)
      bound_ = std::move(bound);
  }

  std::optional<value> bound() const {
    const std::scoped_lock lock{mutex_};
    return bound_;
  }

private:
  order_key key_;
  mutable std::mutex mutex_;
  std::optional<value> bound_;
};

} // namespace volley
