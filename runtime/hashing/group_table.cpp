#include "runtime/hashing/group_table.hpp"

#include "runtime/base/error.hpp"
#include "runtime/hashing/hash.hpp"
#include "runtime/kernels/integers.hpp"
#include "runtime/kernels/selection.hpp"
#include "runtime/memory/padded_bytes.hpp"

#include <bit>

namespace volley {
namespace {

constexpr size_t cached_slots = size_t{1} << 16U;
/// Above every group's number, so that taking the lesser of two numbers fills an empty slot.
constexpr uint32_t empty_slot = UINT32_MAX;

size_t slots_for(size_t groups) {
  // Sparse while that is cheap; beyond the cache, misses cost more than collisions.
  const size_t sparse = std::bit_ceil(std::max<size_t>(groups, 4) * 4);
  return sparse <= cached_slots ? sparse : std::max(cached_slots, sparse / 2);
}

std::string_view text_or_empty(const column& texts, size_t row) {
  return texts.is_null(row) ? std::string_view{} : texts.text(row);
}

/// Stands in for the list 0, 1, 2...
struct all_rows {
  size_t count;

  size_t size() const { return count; }
  uint32_t operator[](size_t index) const { return index; }
};

} // namespace

struct group_table::search {
  std::span<const column> keys;
  buffer<uint64_t> hashes;
  buffer<uint32_t> groups;
};

group_table::group_table(size_t word_count, size_t text_count) : words_(word_count) {
  for (size_t text = 0; text < text_count; ++text)
    texts_.emplace_back(type_kind::text);
  reset(0);
}

size_t group_table::size_bytes() const {
  size_t total = slots_.span().size_bytes() + (size_ * words_.size() * sizeof(int64_t));
  for (const column_builder& texts : texts_)
    total += texts.size_bytes();
  return total;
}

void group_table::reset(size_t expected_groups) {
  size_ = 0;
  adds_many_ = true;
  slots_.clear();
  slots_.resize(slots_for(expected_groups), empty_slot);
  for (buffer<int64_t>& words : words_) {
    words.clear();
    words.reserve(expected_groups + (expected_groups / 8));
  }
  for (column_builder& texts : texts_)
    texts.finish();
}

buffer<uint32_t> group_table::find_or_add(std::span<const column> keys) {
  const all_rows all{keys.front().size()};
  const size_t size_before = size_;
  make_room(size_ + all.size());
  search rows{keys, hash_rows(keys.first(words_.size()), all.size()), buffer<uint32_t>{all.size()}};

  size_t distance = 0;
  if (adds_many_ || size_ == 0)
    claim_slots(rows, all, distance++);
  else
    guess_groups(rows);
  buffer<uint32_t> unsettled = find_mismatches(rows, all);
  while (!unsettled.empty()) {
    claim_slots(rows, unsettled.span(), distance++);
    buffer<uint32_t> again = find_mismatches(rows, unsettled.span());
    for (uint32_t& index : again)
      index = unsettled[index];
    unsettled = std::move(again);
  }
  adds_many_ = (size_ - size_before) * 6 > all.size();
  return std::move(rows.groups);
}

/// Only reads, which is quicker when most keys are known. An empty slot gives a group that will not match.
void group_table::guess_groups(search& rows) const {
  const uint32_t* const slots = slots_.data();
  const uint64_t* const hashes = rows.hashes.data();
  uint32_t* const groups = rows.groups.data();
  const size_t mask = slots_.size() - 1;
  const auto last_group = static_cast<uint32_t>(size_ - 1);
#pragma GCC unroll 4
  for (size_t row = 0, count = rows.groups.size(); row < count; ++row)
    groups[row] = std::min(slots[hashes[row] & mask], last_group);
}

template <class Rows>
void group_table::claim_slots(search& rows, const Rows& chosen, size_t distance) {
  buffer<uint32_t> new_rows{chosen.size()};
  uint32_t* const slots = slots_.data();
  const uint64_t* const hashes = rows.hashes.data();
  uint32_t* const groups = rows.groups.data();
  uint32_t* const row_of_new = new_rows.data();
  const size_t mask = slots_.size() - 1;
  const size_t first_new = size_;
  size_t next_group = size_;
#pragma GCC unroll 2
  for (size_t index = 0, count = chosen.size(); index < count; ++index) {
    const uint32_t row = chosen[index];
    uint32_t& slot = slots[(hashes[row] + distance) & mask];
    const uint32_t held = slot;
    groups[row] = slot = std::min(held, static_cast<uint32_t>(next_group));
    row_of_new[next_group - first_new] = row;
    next_group += held == empty_slot ? 1 : 0;
  }
  add_keys(rows.keys, new_rows.span().first(next_group - first_new));
}

void group_table::add_keys(std::span<const column> keys, row_span rows) {
  for (size_t word = 0; word < words_.size(); ++word)
    std::ranges::transform(rows, words_[word].extend(rows.size()),
                           [values = keys[word].integers().data()](uint32_t row) { return values[row]; });
  for (size_t text = 0; text < texts_.size(); ++text)
    for (const uint32_t row : rows)
      texts_[text].add_text(text_or_empty(keys[words_.size() + text], row));
  size_ += rows.size();
}

/// The positions among `chosen` of the rows whose key is not their group's.
template <class Rows>
buffer<uint32_t> group_table::find_mismatches(const search& rows, const Rows& chosen) const {
  const size_t count = chosen.size();
  const uint32_t* const groups = rows.groups.data();
  buffer<uint32_t> flags{count, 0};
  uint32_t* const differs = flags.data();
  for (size_t word = 0; word < words_.size(); ++word) {
    const int64_t* const held = words_[word].data();
    const int64_t* const wanted = rows.keys[word].integers().data();
#pragma GCC unroll 4
    for (size_t index = 0; index < count; ++index)
      differs[index] += held[groups[chosen[index]]] != wanted[chosen[index]] ? 1 : 0;
  }
  for (size_t text = 0; text < texts_.size(); ++text) {
    const column& wanted = rows.keys[words_.size() + text];
    // The held texts of a large table are far apart. Asked for together, their cache misses overlap.
    for (size_t index = 0; index < count && slots_.size() > cached_slots; ++index)
      __builtin_prefetch(texts_[text].text(groups[chosen[index]]).data());
    for (size_t index = 0; index < count; ++index)
      if (differs[index] == 0 &&
          !padded_are_equal(texts_[text].text(groups[chosen[index]]), text_or_empty(wanted, chosen[index])))
        differs[index] = 1;
  }
  return nonzero_positions(flags.span());
}

void group_table::make_room(size_t groups) {
  VOLLEY_ASSERT(groups < empty_slot);
  // The rows to come are seldom all new, so they only have to fit.
  if (slots_for(size_) <= slots_.size() && groups * 4 <= slots_.size() * 3)
    return;
  slots_.clear();
  slots_.resize(slots_for(groups), empty_slot);
  const size_t mask = slots_.size() - 1;
  buffer<uint64_t> hashes{size_};
  for (const buffer<int64_t>& words : words_)
    kernels::mix_hashes(words.span(), &words == words_.data(), hashes.data());
  for (uint32_t group = 0; group < size_; ++group) {
    size_t slot = hashes[group] & mask;
    while (slots_[slot] != empty_slot)
      slot = (slot + 1) & mask;
    slots_[slot] = group;
  }
}

std::vector<column> group_table::take_keys() {
  std::vector<column> keys;
  keys.reserve(words_.size() + texts_.size());
  for (buffer<int64_t>& words : words_)
    keys.push_back(column::of_integers(words.share()));
  for (column_builder& texts : texts_)
    keys.push_back(texts.finish());
  return keys;
}

} // namespace volley
