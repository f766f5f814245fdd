#include "runtime/memory/page_pool.hpp"

#include "runtime/base/error.hpp"

#include <sys/mman.h>

#include <bit>

namespace volley::memory {
namespace {

constexpr size_t round_up(size_t bytes, size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

/// One page aligns the base, and one keeps a read past the last block valid.
constexpr size_t spare_pages = 2;

} // namespace

page_pool::page_pool(size_t capacity_bytes) : capacity_pages_{capacity_bytes / page_bytes} {
  const size_t mapped_bytes = (capacity_pages_ + spare_pages) * page_bytes;
  mapping_ =
      mmap(nullptr, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping_ == MAP_FAILED)
    throw_system_error("reserve address space for", "the memory budget");
  madvise(mapping_, mapped_bytes, MADV_HUGEPAGE);
  const auto address = reinterpret_cast<uintptr_t>(mapping_);
  base_ = static_cast<std::byte*>(mapping_) + (round_up(address, page_bytes) - address);
}

page_pool::~page_pool() {
  munmap(mapping_, (capacity_pages_ + spare_pages) * page_bytes);
}

size_t page_pool::block_size(size_t bytes) {
  if (bytes > page_bytes / 2)
    return round_up(bytes, page_bytes);
  // Two sizes for each doubling, each stretched to use up its page.
  constexpr size_t cache_line_bytes = 64;
  const size_t rounded = round_up(bytes, std::bit_floor(bytes) / 2);
  return page_bytes / (page_bytes / rounded) / cache_line_bytes * cache_line_bytes;
}

void* page_pool::allocate(size_t block_bytes, size_t limit_bytes) {
  const std::scoped_lock lock{mutex_};
  if (block_bytes >= page_bytes) {
    const auto first = take_pages(block_bytes / page_bytes, limit_bytes);
    return first ? address_of(*first) : nullptr;
  }
  std::set<size_t>& with_room = pages_with_room_[block_bytes];
  if (with_room.empty()) {
    const auto fresh = take_pages(1, limit_bytes);
    if (!fresh)
      return nullptr;
    for (size_t block = page_bytes / block_bytes; block-- > 0;)
      pages_[*fresh].free_blocks.push_back(address_of(*fresh) + (block * block_bytes));
    with_room.insert(*fresh);
  }
  page& shared = pages_[*with_room.begin()];
  std::byte* const block = shared.free_blocks.back();
  shared.free_blocks.pop_back();
  ++shared.live_blocks;
  if (shared.free_blocks.empty())
    with_room.erase(with_room.begin());
  return block;
}

void page_pool::release(void* block, size_t block_bytes) {
  const std::scoped_lock lock{mutex_};
  const size_t index = static_cast<size_t>(static_cast<std::byte*>(block) - base_) / page_bytes;
  if (block_bytes >= page_bytes) {
    return_pages(index, block_bytes / page_bytes);
    return;
  }
  page& shared = pages_[index];
  if (--shared.live_blocks > 0) {
    shared.free_blocks.push_back(static_cast<std::byte*>(block));
    pages_with_room_[block_bytes].insert(index);
    return;
  }
  shared.free_blocks.clear();
  pages_with_room_[block_bytes].erase(index);
  return_pages(index, 1);
}

bool page_pool::owns(const void* block) const {
  return block >= base_ && block < address_of(capacity_pages_);
}

void page_pool::trim() {
  const std::scoped_lock lock{mutex_};
  trim_to(0);
}

std::optional<size_t> page_pool::take_pages(size_t count, size_t limit_bytes) {
  if (used_pages_ + count > limit_bytes / page_bytes)
    return std::nullopt;
  // The lowest run that fits, since low pages are the likeliest to be resident.
  size_t first = 0;
  for (size_t index = 0; index < pages_.size() && index - first < count; ++index)
    if (pages_[index].in_use)
      first = index + 1;
  if (first + count > capacity_pages_)
    return std::nullopt;
  pages_.resize(std::max(pages_.size(), first + count));
  for (size_t index = first; index < first + count; ++index) {
    resident_pages_ += pages_[index].resident ? 0 : 1;
    pages_[index].in_use = true;
    pages_[index].resident = true;
  }
  used_pages_ += count;
  trim_to(limit_bytes / page_bytes);
  return first;
}

void page_pool::return_pages(size_t first, size_t count) {
  for (size_t index = first; index < first + count; ++index)
    pages_[index].in_use = false;
  used_pages_ -= count;
}

void page_pool::trim_to(size_t resident_limit) {
  for (size_t index = pages_.size(); index-- > 0 && resident_pages_ > resident_limit;) {
    if (pages_[index].in_use || !pages_[index].resident)
      continue;
    madvise(address_of(index), page_bytes, MADV_DONTNEED);
    pages_[index].resident = false;
    --resident_pages_;
  }
}

} // namespace volley::memory
