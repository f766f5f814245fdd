#pragma once

#include <cstddef>
#include <string>

/// The node's one memory budget. Every column, frame and table is allocated here.
///
/// Those who hold data ask `is_short` and spill it. An allocation that still does not fit is served from a
/// mapped temporary file, so nothing waits for memory, fails for lack of it, or takes the process over its
/// limit. All functions are thread-safe.
namespace volley::memory {

/// Every block may be read, but not written, this far past its end, so kernels can load whole vectors.
inline constexpr size_t padding_bytes = 64;

/// `limit_bytes` is for data alone; the caller keeps back what stacks, code and sockets need.
void configure(size_t limit_bytes, std::string spill_folder);

size_t limit_bytes();
size_t used_bytes();
std::string spill_folder();

/// Whether holding `more_bytes` as well would leave too little for operators to work in.
bool is_short(size_t more_bytes = 0);

/// A block of at least `bytes`, aligned to 8 and not cleared. `bytes` is raised to the usable size.
void* allocate(size_t& bytes);

/// Takes back a block, with the size that `allocate` reported.
void release(void* block, size_t bytes) noexcept;

/// Returns the pages that are kept for reuse to the system. Worth calling once a node falls idle.
void release_unused();

} // namespace volley::memory
