#include "runtime/hashing/group_table.hpp"

#include "runtime/base/error.hpp"
#include "runtime/hashing/hash.hpp"

#include <array>
#include <bit>

namespace volley {
namespace {

constexpr size_t cached_slots = size_t{1} << 17U;

size_t slots_for(size_t groups) {
  // Sparse while that is cheap; beyond the cache, misses cost more than collisions.
  const size_t sparse = std::bit_ceil(std::max<size_t>(groups, 4) * 4);
  return sparse <= cached_slots ? sparse : std::max(cached_slots, sparse / 2);
}

std::string_view text_or_empty(const column& texts, size_t row) {
  return texts.is_null(row) ? std::string_view{} : texts.text(row);
}

} // namespace

group_table::group_table(size_t word_count, size_t text_count) : word_count_{word_count} {
  for (size_t text = 0; text < text_count; ++text)
    texts_.emplace_back(type_kind::text);
  reset(0);
}

size_t group_table::size_bytes() const {
  size_t total = slots_.span().size_bytes() + words_.span().size_bytes();
  for (const column_builder& texts : texts_)
    total += texts.size_bytes();
  return total;
}

void group_table::reset(size_t expected_groups) {
  size_ = 0;
  slots_.clear();
  slots_.resize(slots_for(expected_groups), 0);
  for (column_builder& texts : texts_)
    texts.finish();
}

buffer<uint32_t> group_table::find_or_add(std::span<const column> keys) {
  const size_t rows = keys.front().size();
  make_room(size_ + rows);
  const buffer<uint64_t> hashes = hash_rows(keys.first(word_count_), rows);
  buffer<uint32_t> groups{rows};
  const std::span<uint32_t> output{groups.data(), rows};
  if (!texts_.empty())
    look_up<0, true>(keys, hashes.data(), output);
  else if (word_count_ == 1)
    look_up<1, false>(keys, hashes.data(), output);
  else if (word_count_ == 2)
    look_up<2, false>(keys, hashes.data(), output);
  else
    look_up<0, false>(keys, hashes.data(), output);
  return groups;
}

/// A `WordCount` of 0 stands for any.
template <size_t WordCount, bool HasTexts>
void group_table::look_up(std::span<const column> keys, const uint64_t* hashes, std::span<uint32_t> groups) {
  constexpr size_t prefetch_distance = 16;
  const size_t word_count = WordCount == 0 ? word_count_ : WordCount;
  const std::span<const column> texts = keys.subspan(word_count);
  std::vector<const int64_t*> inputs;
  for (const column& key : keys.first(word_count))
    inputs.push_back(key.integers().data());
  uint32_t* const slots = slots_.data();
  int64_t* const words = words_.data();
  const size_t mask = slots_.size() - 1;
  const size_t prefetched_rows =
      slots_.size() > cached_slots ? groups.size() - std::min(groups.size(), prefetch_distance) : 0;
  auto count = static_cast<uint32_t>(size_);

  for (size_t row = 0; row < groups.size(); ++row) {
    if (row < prefetched_rows)
      __builtin_prefetch(slots + (hashes[row + prefetch_distance] & mask));
    // An empty slot leads to the first entry, so with the key there, it ends the search like a match.
    int64_t* const next_entry = words + ((size_t{count} + 1) * word_count);
    for (size_t word = 0; word < word_count; ++word)
      words[word] = next_entry[word] = inputs[word][row];
    const auto differs = [&](uint32_t entry) {
      uint64_t difference = 0;
      for (size_t word = 0; word < word_count; ++word)
        difference |= words[(entry * word_count) + word] ^ words[word];
      return difference != 0 || (HasTexts && entry != 0 && !texts_match(texts, row, entry - 1));
    };
    size_t slot = hashes[row] & mask;
    while (differs(slots[slot])) [[unlikely]]
      slot = (slot + 1) & mask;

    const uint32_t is_new = slots[slot] == 0 ? 1 : 0;
    count += is_new;
    slots[slot] |= count & (0 - is_new);
    groups[row] = slots[slot] - 1;
    if (HasTexts && is_new != 0)
      for (size_t text = 0; text < texts.size(); ++text)
        texts_[text].add_text(text_or_empty(texts[text], row));
  }
  size_ = count;
}

bool group_table::texts_match(std::span<const column> texts, size_t row, uint32_t group) const {
  for (size_t text = 0; text < texts.size(); ++text)
    if (text_or_empty(texts[text], row) != texts_[text].text(group))
      return false;
  return true;
}

void group_table::make_room(size_t groups) {
  VOLLEY_ASSERT(groups < UINT32_MAX);
  words_.resize((groups + 2) * word_count_);
  // The rows to come are seldom all new, so they only have to fit.
  if (slots_for(size_) <= slots_.size() && groups * 4 <= slots_.size() * 3)
    return;
  slots_.clear();
  slots_.resize(slots_for(groups), 0);
  const size_t mask = slots_.size() - 1;
  const buffer<uint64_t> hashes = hash_rows(word_columns(), size_);
  for (uint32_t group = 0; group < size_; ++group) {
    size_t slot = hashes[group] & mask;
    while (slots_[slot] != 0)
      slot = (slot + 1) & mask;
    slots_[slot] = group + 1;
  }
}

std::vector<column> group_table::word_columns() const {
  std::vector<column> columns;
  for (size_t word = 0; word < word_count_; ++word) {
    buffer<int64_t> values{size_};
    for (size_t group = 0; group < size_; ++group)
      values[group] = words_[((group + 1) * word_count_) + word];
    columns.push_back(column::of_integers(values.share()));
  }
  return columns;
}

std::vector<column> group_table::take_keys() {
  std::vector<column> keys = word_columns();
  for (column_builder& texts : texts_)
    keys.push_back(texts.finish());
  return keys;
}

} // namespace volley
