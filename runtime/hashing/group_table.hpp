#pragma once

#include "runtime/columns/column_builder.hpp"

namespace volley {

/// Numbers distinct keys 0, 1, 2... in order of first appearance. A key is some integers, none of them NULL,
/// and then some texts, where NULL counts as empty. Texts are compared only when all the integers agree, so
/// one of those should be their hash.
///
/// The table is meant to fit in the processor's cache: callers partition large inputs first. Slots hold only
/// a group's number and are kept sparse, so that nearly every lookup ends at its first slot, without a branch
/// on whether the key is new.
class group_table {
public:
  group_table(size_t word_count, size_t text_count);

  size_t size() const { return size_; }
  size_t size_bytes() const;

  /// Forgets all keys, and makes room for about so many.
  void reset(size_t expected_groups);

  /// Gives each row its group's number.
  buffer<uint32_t> find_or_add(std::span<const column> keys);

  /// The keys of all groups, in order. The table must be reset before it is used again.
  std::vector<column> take_keys();

private:
  template <size_t WordCount, bool HasTexts>
  void look_up(std::span<const column> keys, const uint64_t* hashes, std::span<uint32_t> groups);
  bool texts_match(std::span<const column> texts, size_t row, uint32_t group) const;
  void make_room(size_t groups);
  std::vector<column> word_columns() const;

  size_t word_count_;
  size_t size_ = 0;
  buffer<uint32_t> slots_; ///< A group's number plus one, or 0.
  buffer<int64_t> words_;  ///< Group after group, behind a first entry that stands for every empty slot.
  std::vector<column_builder> texts_;
};

} // namespace volley
