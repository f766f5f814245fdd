#include "runtime/kernels/hash_buckets.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/hash_buckets.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volley::kernels::HWY_NAMESPACE { // NOLINT(readability-identifier-naming)

namespace hn = hwy::HWY_NAMESPACE;

/// A bit for each slot that holds the code. The higher bits mean nothing.
HWY_INLINE uint64_t slots_with(const hash_bucket& bucket, uint64_t code) {
  const hn::CappedTag<uint64_t, 8> lanes;
  const auto* const words = reinterpret_cast<const uint64_t*>(&bucket);
  uint64_t found = 0;
  for (size_t slot = 0; slot < hash_bucket::slots; slot += hn::Lanes(lanes)) {
    uint64_t bits = 0;
    hn::StoreMaskBits(lanes, hn::Eq(hn::Load(lanes, words + slot), hn::Set(lanes, code)),
                      reinterpret_cast<uint8_t*>(&bits));
    found |= bits << slot;
  }
  return found;
}

/// `hash_bucket::slots` if there is none.
HWY_INLINE size_t first_slot(uint64_t bits) {
  return __builtin_ctzll(bits | (1U << hash_bucket::slots));
}

void search_buckets(const hash_bucket* buckets, const uint32_t* homes, std::span<const uint64_t> codes,
                    bool is_large, uint32_t* HWY_RESTRICT links) {
  constexpr size_t prefetch_distance = 64;
  const size_t fetched_rows = is_large ? codes.size() : 0;
  for (size_t row = 0; row < std::min(prefetch_distance, fetched_rows); ++row)
    __builtin_prefetch(buckets + homes[row]);
  for (size_t row = 0; row < codes.size(); ++row) {
    if (row + prefetch_distance < fetched_rows)
      __builtin_prefetch(buckets + homes[row + prefetch_distance]);
    const hash_bucket& bucket = buckets[homes[row]];
    links[row] = bucket.links[first_slot(slots_with(bucket, codes[row]))];
  }
}

void claim_slots(std::span<hash_bucket> buckets, const uint32_t* homes, std::span<const uint64_t> codes,
                 uint32_t* HWY_RESTRICT places) {
  const auto* const first_link = reinterpret_cast<const uint32_t*>(buckets.data());
  for (size_t row = 0; row < codes.size(); ++row) {
    const uint64_t code = codes[row];
    hash_bucket* bucket = &buckets[homes[row]];
    size_t slot = 0;
    while ((slot = first_slot(slots_with(*bucket, code) | slots_with(*bucket, 0))) == hash_bucket::slots)
        [[unlikely]] {
      bucket->links.back() = hash_bucket::look_further;
      bucket = bucket == &buckets.back() ? buckets.data() : bucket + 1;
    }
    bucket->codes[slot] = code;
    places[row] = &bucket->links[slot] - first_link;
  }
}

} // namespace volley::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volley::kernels {

HWY_EXPORT(search_buckets);
HWY_EXPORT(claim_slots);

void search_buckets(const hash_bucket* buckets, const uint32_t* homes, std::span<const uint64_t> codes,
                    bool is_large, uint32_t* links) {
  HWY_DYNAMIC_DISPATCH(search_buckets)(buckets, homes, codes, is_large, links);
}

void claim_slots(std::span<hash_bucket> buckets, const uint32_t* homes, std::span<const uint64_t> codes,
                 uint32_t* places) {
  HWY_DYNAMIC_DISPATCH(claim_slots)(buckets, homes, codes, places);
}

} // namespace volley::kernels
#endif
