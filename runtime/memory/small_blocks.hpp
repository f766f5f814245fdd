#pragma once

#include <cstddef>

/// The budget's blocks for the columns of a batch. A thread reuses the one that it freed last, which is still
/// in its processor's cache. Any thread may release any block.
namespace volley::memory::small_blocks {

inline constexpr size_t most_bytes = size_t{48} << 10U;

/// `bytes` is raised to the usable size.
void* allocate(size_t& bytes);
void release(void* block, size_t bytes) noexcept;

size_t used_bytes();

} // namespace volley::memory::small_blocks
