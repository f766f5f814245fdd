#pragma once

#include "runtime/memory/buffer.hpp"

#include <cstdint>

namespace volley {

/// Distinct hashes, none of them 0. Their low bits choose a slot, so they need no mixing.
class hash_set {
public:
  size_t size() const { return size_; }
  size_t size_bytes() const { return slots_.span().size_bytes(); }

  void insert(uint64_t hash) {
    if (2 * size_ >= slots_.size()) [[unlikely]]
      rebuild(std::max<size_t>(2 * slots_.size(), 4), UINT64_MAX);
    const size_t mask = slots_.size() - 1;
    size_t slot = hash & mask;
    while (slots_[slot] != hash && slots_[slot] != 0)
      slot = (slot + 1) & mask;
    size_ += slots_[slot] == 0 ? 1 : 0;
    slots_[slot] = hash;
  }

  /// Forgets the hashes above `greatest`.
  void keep_up_to(uint64_t greatest) { rebuild(slots_.size(), greatest); }

  buffer<uint64_t> sorted() const;

private:
  void rebuild(size_t slot_count, uint64_t greatest);

  buffer<uint64_t> slots_;
  size_t size_ = 0;
};

} // namespace volley
