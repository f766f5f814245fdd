#include "runtime/memory/small_blocks.hpp"

#include "runtime/memory/memory_budget.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <new>
#include <utility>

namespace volley::memory::small_blocks {
namespace {

constexpr size_t line_bytes = 64;
/// Blocks above this size come in multiples of it, and are kept for reuse.
constexpr size_t step_bytes = 2048;
#ifdef VOLLEY_SANITIZED
constexpr size_t most_kept_bytes = 0; // A kept block would hide a use after its release.
#else
constexpr size_t most_kept_bytes = size_t{512} << 10U;
#endif

/// Threads count apart, so that they do not fight over a cache line. Each count may wrap; their sum is right.
struct alignas(line_bytes) usage_count {
  std::atomic<size_t> bytes = 0;
};
std::array<usage_count, 32> usage_counts;
std::atomic<size_t> threads_seen = 0;

struct kept_block {
  kept_block* next;
};

/// Plain data, so that it can still be used while a thread's other objects are destroyed.
struct thread_blocks {
  std::array<kept_block*, (most_bytes / step_bytes) + 1> newest_by_size;
  size_t room_bytes;
  usage_count* usage;
};
constinit thread_local thread_blocks own_blocks{};

void free_block(void* block, size_t bytes) {
  if (bytes >= step_bytes)
    ::operator delete(block, std::align_val_t{line_bytes});
  else
    ::operator delete(block);
}

struct thread_cleanup {
  ~thread_cleanup() {
    own_blocks.room_bytes = 0;
    for (kept_block*& newest : own_blocks.newest_by_size)
      while (newest != nullptr)
        free_block(std::exchange(newest, newest->next), step_bytes);
  }
};

thread_blocks& blocks_of_this_thread() {
  if (own_blocks.usage == nullptr) [[unlikely]] {
    thread_local const thread_cleanup cleanup;
    own_blocks.room_bytes = most_kept_bytes;
    own_blocks.usage = &usage_counts[threads_seen++ % usage_counts.size()];
  }
  return own_blocks;
}

} // namespace

void* allocate(size_t& bytes) {
  const size_t unit = bytes >= step_bytes ? step_bytes : sizeof(uint64_t);
  bytes = (bytes + unit - 1) & ~(unit - 1);
  thread_blocks& own = blocks_of_this_thread();
  void* block = nullptr;
  if (bytes < step_bytes) {
    block = ::operator new(bytes + padding_bytes);
  } else if (kept_block*& newest = own.newest_by_size[bytes / step_bytes]; newest != nullptr) {
    block = std::exchange(newest, newest->next);
    own.room_bytes += bytes;
  } else {
    block = ::operator new(bytes + padding_bytes, std::align_val_t{line_bytes});
  }
  own.usage->bytes.fetch_add(bytes, std::memory_order_relaxed);
  return block;
}

void release(void* block, size_t bytes) noexcept {
  thread_blocks& own = blocks_of_this_thread();
  own.usage->bytes.fetch_sub(bytes, std::memory_order_relaxed);
  if (bytes < step_bytes || most_kept_bytes == 0) {
    free_block(block, bytes);
    return;
  }
  // Sizes that an earlier query used must not crowd out those in use now.
  for (size_t size = 1; size < own.newest_by_size.size() && own.room_bytes < bytes; ++size) {
    for (kept_block*& newest = own.newest_by_size[size]; newest != nullptr && size * step_bytes != bytes;) {
      free_block(std::exchange(newest, newest->next), size * step_bytes);
      own.room_bytes += size * step_bytes;
    }
  }
  if (own.room_bytes < bytes) {
    free_block(block, bytes);
    return;
  }
  kept_block*& newest = own.newest_by_size[bytes / step_bytes];
  newest = new (block) kept_block{newest};
  own.room_bytes -= bytes;
}

size_t used_bytes() {
  size_t total = 0;
  for (const usage_count& count : usage_counts)
    total += count.bytes.load(std::memory_order_relaxed);
  // A release may be seen before the allocation that another thread counted.
  return static_cast<ptrdiff_t>(total) < 0 ? 0 : total;
}

} // namespace volley::memory::small_blocks
