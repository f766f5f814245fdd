#include "runtime/memory/spill_space.hpp"

#include "runtime/base/error.hpp"

#include <atomic>

namespace volley::memory::spill_space {
namespace {

std::atomic<uint64_t> most_spilled_bytes = UINT64_MAX;
std::atomic<uint64_t> spilled_bytes = 0;

} // namespace

void set_limit(uint64_t bytes) {
  most_spilled_bytes = bytes;
}

uint64_t used_bytes() {
  return spilled_bytes;
}

void claim(uint64_t bytes) {
  const uint64_t limit = most_spilled_bytes;
  if (spilled_bytes.fetch_add(bytes) + bytes <= limit)
    return;
  release(bytes);
  throw query_error{error_category::capacity_exceeded, "Queries would spill more than [{}] bytes to disk.",
                    limit}
      .hint("Run fewer at once, or give the node more --memory or a higher volley.spillLimit.")
      .fault("NotEnoughTemporaryStorage");
}

void release(uint64_t bytes) noexcept {
  spilled_bytes -= bytes;
}

} // namespace volley::memory::spill_space
