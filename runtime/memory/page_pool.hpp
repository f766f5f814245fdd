#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

namespace volley::memory {

/// Serves large blocks from huge pages, and keeps freed pages for reuse: touching a fresh page costs as much
/// as the work that a query does on it. Unlike a general allocator, it knows how many pages are resident, and
/// so can hold them under a limit. Thread-safe.
class page_pool {
public:
  static constexpr size_t page_bytes = size_t{2} << 20U;

  explicit page_pool(size_t capacity_bytes);
  page_pool(const page_pool&) = delete;
  page_pool& operator=(const page_pool&) = delete;
  ~page_pool();

  /// The size of the block that serves a request. Blocks of one size below a page share pages.
  static size_t block_size(size_t bytes);

  /// Null if the pages in use would pass `limit_bytes`.
  void* allocate(size_t block_bytes, size_t limit_bytes);
  void release(void* block, size_t block_bytes);
  bool owns(const void* block) const;

  /// Gives every page that is not in use back to the system.
  void trim();

private:
  struct page {
    bool in_use = false;
    bool resident = false;
    uint32_t live_blocks = 0;
    std::vector<std::byte*> free_blocks;
  };

  std::optional<size_t> take_pages(size_t count, size_t limit_bytes);
  void return_pages(size_t first, size_t count);
  void trim_to(size_t resident_limit);
  std::byte* address_of(size_t index) const { return base_ + (index * page_bytes); }

  std::mutex mutex_;
  size_t capacity_pages_;
  void* mapping_;
  std::byte* base_;
  std::vector<page> pages_;                            ///< Up to the highest page used so far.
  std::map<size_t, std::set<size_t>> pages_with_room_; ///< By block size.
  size_t used_pages_ = 0;
  size_t resident_pages_ = 0;
};

} // namespace volley::memory
