#include "runtime/memory/buffer.hpp"

namespace volley {

std::shared_ptr<const void> share_block(void* block, size_t bytes) {
  return {block, [bytes](void* unused) { memory::release(unused, bytes); }};
}

} // namespace volley
