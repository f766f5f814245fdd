#include "runtime/sketches/hash_set.hpp"

#include "runtime/sorting/word_sort.hpp"

namespace volley {

buffer<uint64_t> hash_set::sorted() const {
  buffer<uint64_t> hashes{size_ + 1};
  size_t count = 0;
  for (const uint64_t hash : slots_) {
    hashes[count] = hash;
    count += hash != 0 ? 1 : 0;
  }
  hashes.resize(size_);
  sort_words({hashes.data(), size_});
  return hashes;
}

void hash_set::rebuild(size_t slot_count, uint64_t greatest) {
  const buffer<uint64_t> old = std::exchange(slots_, buffer<uint64_t>{slot_count, 0});
  size_ = 0;
  for (const uint64_t hash : old)
    if (hash != 0 && hash <= greatest)
      insert(hash);
}

} // namespace volley
