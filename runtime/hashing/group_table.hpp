#pragma once

#include "runtime/columns/column_builder.hpp"

namespace volley {

/// Numbers distinct keys 0, 1, 2... A key is some integers, none of them NULL, and then some texts, where
/// NULL counts as empty. Texts are compared only when all the integers agree, so one of those should be their
/// hash.
///
/// The table is meant to fit in the processor's cache: callers partition large inputs first. A batch is
/// looked up in rounds of short loops without branches: each row takes the group in its slot or starts one
/// there, the keys are compared column by column, and the few rows that met another key go on to the next
/// slot.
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
  struct search;

  void guess_groups(search& rows) const;
  template <class Rows>
  void claim_slots(search& rows, const Rows& chosen, size_t distance);
  void add_keys(std::span<const column> keys, row_span rows);
  template <class Rows>
  buffer<uint32_t> find_mismatches(const search& rows, const Rows& chosen) const;
  void make_room(size_t groups);

  size_t size_ = 0;
  bool adds_many_ = true;  ///< Whether many keys of the last batch were new.
  buffer<uint32_t> slots_; ///< Sparse, so that nearly every search ends at its first slot.
  std::vector<buffer<int64_t>> words_;
  std::vector<column_builder> texts_;
};

} // namespace volley
