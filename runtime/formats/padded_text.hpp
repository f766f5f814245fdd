#pragma once

#include "runtime/memory/buffer.hpp"
#include "runtime/memory/padded_bytes.hpp"

#include <string_view>
#include <vector>

namespace volley {

inline size_t total_size(std::span<const std::string_view> texts) {
  size_t total = 0;
  for (const std::string_view text : texts)
    total += text.size();
  return total;
}

inline std::string_view text_of(const buffer<char>& bytes) {
  return {bytes.data(), bytes.size()};
}

/// Keeps padded copies of text, which never move until it is cleared.
class text_arena {
public:
  std::string_view keep(std::string_view text) {
    char* const start = allocate(text.size());
    return {start, text.copy(start, text.size())};
  }

  /// Room for `size` bytes, which `copy_padded` may fill.
  char* allocate(size_t size) {
    constexpr size_t least_chunk_bytes = size_t{4} << 10U;
    if (chunks_.empty() || chunks_.back().size() + size + copy_step_bytes > chunks_.back().capacity()) {
      const size_t doubled = chunks_.empty() ? least_chunk_bytes : 2 * chunks_.back().capacity();
      chunks_.emplace_back().reserve(std::max(doubled, size + copy_step_bytes));
    }
    return chunks_.back().extend(size);
  }

  /// Keeps the largest chunk for reuse.
  void clear() {
    if (chunks_.empty())
      return;
    chunks_.erase(chunks_.begin(), chunks_.end() - 1);
    chunks_.back().clear();
  }

private:
  std::vector<buffer<char>> chunks_;
};

} // namespace volley
