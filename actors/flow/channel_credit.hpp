#pragma once

#include <cstdint>

namespace volley {

/// Whether a channel with this much in flight may carry `bytes` more. One frame always passes, however large.
inline bool has_credit(uint64_t unacknowledged_bytes, uint64_t bytes, uint64_t credit_bytes) {
  return unacknowledged_bytes == 0 || unacknowledged_bytes + bytes <= credit_bytes;
}

} // namespace volley
