#pragma once

#include <cstdint>

/// Counts what the node's temporary files hold, so that queries cannot fill the disk. Thread-safe.
namespace volley::memory::spill_space {

/// There is no limit until one is set.
void set_limit(uint64_t bytes);
uint64_t used_bytes();

/// Throws a `query_error`, and claims nothing, if it would pass the limit.
void claim(uint64_t bytes);
void release(uint64_t bytes) noexcept;

} // namespace volley::memory::spill_space
