#include "runtime/memory/memory_budget.hpp"

#include "runtime/base/error.hpp"
#include "runtime/base/file.hpp"
#include "runtime/memory/page_pool.hpp"
#include "runtime/memory/small_blocks.hpp"
#include "runtime/memory/spill_space.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

namespace volley::memory {
namespace {

size_t physical_bytes() {
  return static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

/// Ample, so that the pool's free pages need not lie together, but within what `ulimit -v` allows.
size_t pool_address_bytes() {
  rlimit addresses{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &addresses);
  return std::min<size_t>(2 * physical_bytes(), addresses.rlim_cur / 2);
}

struct budget {
  std::atomic<size_t> limit_bytes = physical_bytes() / 2;
  std::atomic<size_t> pooled_bytes = 0;
  page_pool pool{pool_address_bytes()};
  std::mutex folder_mutex;
  std::string spill_folder = P_tmpdir;
};

budget& the_budget() {
  // Never destroyed, because static columns release their blocks during exit.
  static auto* const instance = new budget;
  return *instance;
}

void* allocate_in_file(size_t bytes) {
  file backing = file::create_temporary(spill_folder());
  backing.allocate(0, bytes + padding_bytes);
  void* const block =
      mmap(nullptr, bytes + padding_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, backing.descriptor(), 0);
  if (block == MAP_FAILED)
    throw_system_error("map", backing.path());
  return block;
}

} // namespace

void configure(size_t limit_bytes, std::string spill_folder) {
  budget& node = the_budget();
  const std::scoped_lock lock{node.folder_mutex};
  node.limit_bytes = limit_bytes;
  node.spill_folder = std::move(spill_folder);
}

size_t limit_bytes() {
  return the_budget().limit_bytes;
}

size_t used_bytes() {
  return small_blocks::used_bytes() + the_budget().pooled_bytes;
}

std::string spill_folder() {
  const std::scoped_lock lock{the_budget().folder_mutex};
  return the_budget().spill_folder;
}

bool is_short(size_t more_bytes) {
  return used_bytes() + more_bytes > limit_bytes() / 2;
}

void* allocate(size_t& bytes) {
  if (bytes <= small_blocks::most_bytes)
    return small_blocks::allocate(bytes);
  budget& node = the_budget();
  bytes = page_pool::block_size(bytes);
  const size_t limit = node.limit_bytes;
  if (void* const block = node.pool.allocate(bytes, limit - std::min(limit, small_blocks::used_bytes()))) {
    node.pooled_bytes.fetch_add(bytes, std::memory_order_relaxed);
    return block;
  }
  spill_space::claim(bytes);
  try {
    return allocate_in_file(bytes);
  } catch (...) {
    spill_space::release(bytes);
    throw;
  }
}

void release(void* block, size_t bytes) noexcept {
  if (bytes <= small_blocks::most_bytes) {
    small_blocks::release(block, bytes);
  } else if (budget& node = the_budget(); node.pool.owns(block)) {
    node.pool.release(block, bytes);
    node.pooled_bytes.fetch_sub(bytes, std::memory_order_relaxed);
  } else {
    munmap(block, bytes + padding_bytes);
    spill_space::release(bytes);
  }
}

void release_unused() {
  the_budget().pool.trim();
}

} // namespace volley::memory
