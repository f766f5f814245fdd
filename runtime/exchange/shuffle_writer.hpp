#pragma once

#include "runtime/frames/packed_column.hpp"
#include "runtime/operators/operator.hpp"
#include "runtime/sorting/bucket_order.hpp"

namespace volley {

/// Deals rows into buckets, and the buckets among the reading partitions, each of which gets a consecutive
/// range.
///
/// It holds about as many rows as fit in the processor's cache, orders them by bucket, and gives each reader
/// one frame. A reader can then visit a bucket's piece of every frame in turn, so the frames serve the
/// exchange, the partitioning and spilling alike.
class shuffle_writer {
public:
  shuffle_writer(uint32_t buckets, uint32_t readers, size_t frame_bytes, frame_queue& output);

  /// Row `i` goes to bucket `words[i] >> shift`.
  void add(batch rows, std::span<const uint64_t> words, unsigned shift);
  /// The same for hashes; there must be a power of two of buckets.
  void add_hashed(batch rows, std::span<const uint64_t> hashes);
  void flush();

private:
  /// Numbers are narrowed while they are in the cache, and are moved in that form.
  struct held_column {
    std::vector<packed_column> numbers;
    std::vector<column> others;
  };

  uint32_t first_bucket_of(uint32_t reader) const;

  uint32_t bucket_count_;
  uint32_t readers_;
  size_t most_held_rows_;
  size_t most_held_bytes_;
  frame_queue& output_;
  std::vector<held_column> held_;
  size_t held_bytes_ = 0;
  buffer<uint16_t> buckets_;
  bucket_order order_;
};

} // namespace volley
