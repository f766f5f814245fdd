#pragma once

#include <array>
#include <cstdint>
#include <span>

/// The loops of a join's hash table, compiled for each instruction set and chosen at run time.
namespace volley::kernels {

/// One cache line, which is searched without a branch. It starts as zeros, and code 0 marks a free slot.
struct alignas(64) hash_bucket {
  static constexpr size_t slots = 5;
  /// In place of a link: the code may lie in the next bucket.
  static constexpr uint32_t look_further = UINT32_MAX;

  std::array<uint64_t, slots> codes;
  /// One for each slot, and last, the answer for a code that is not here.
  std::array<uint32_t, slots + 1> links;
};

/// `links[i]` becomes what bucket `homes[i]` holds for `codes[i]`. With `is_large`, buckets are fetched
/// ahead.
void search_buckets(const hash_bucket* buckets, const uint32_t* homes, std::span<const uint64_t> codes,
                    bool is_large, uint32_t* links);

/// Finds or takes a slot for each code, from its home on. `places[i]` becomes the position of its link,
/// counted in links from the start of the buckets.
void claim_slots(std::span<hash_bucket> buckets, const uint32_t* homes, std::span<const uint64_t> codes,
                 uint32_t* places);

} // namespace volley::kernels
