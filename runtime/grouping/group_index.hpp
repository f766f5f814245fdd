#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/memory/buffer.hpp"

#include <optional>

namespace volley {

/// Some groups, with their packed keys.
struct group_chunk {
  std::vector<column> keys;
  buffer<uint32_t> groups;
};

/// Gives packed keys their group numbers.
class group_index {
public:
  virtual ~group_index() = default;

  /// Every group's number is below this.
  virtual size_t size() const = 0;
  virtual size_t size_bytes() const = 0;

  /// Forgets all groups. A dense index then takes the words from `first_word` on.
  virtual void reset(uint64_t first_word, size_t expected_groups) = 0;

  virtual buffer<uint32_t> find_or_add(std::span<const column> keys) = 0;

  /// About a batch of the groups that have not been taken, perhaps none, or nothing at their end. After the
  /// first call, only `reset` lets it take keys again.
  virtual std::optional<group_chunk> take_groups() = 0;
};

/// For keys of one word within a range of `words`, which index the states directly.
///
/// With `lanes`, consecutive rows of one key get separate groups, so that no update waits for the one before.
/// Whoever takes the groups must then merge them.
std::unique_ptr<group_index> make_dense_index(size_t words, bool lanes);

std::unique_ptr<group_index> make_hash_index(size_t word_count, size_t text_count);

} // namespace volley
