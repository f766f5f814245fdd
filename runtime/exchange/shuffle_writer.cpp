#include "runtime/exchange/shuffle_writer.hpp"

#include "runtime/frames/packed_column.hpp"
#include "runtime/kernels/integers.hpp"

#include <bit>
#include <numeric>

namespace volley {
namespace {

/// Where each bucket starts once the rows are in order, and last, the number of rows.
std::vector<uint32_t> find_bucket_starts(std::span<const uint16_t> buckets, size_t bucket_count) {
  std::vector<uint32_t> starts(bucket_count + 1);
  uint32_t* const counts = starts.data() + 1;
  for (const uint16_t bucket : buckets)
    ++counts[bucket];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

void order_by_bucket(std::span<const uint16_t> buckets, std::vector<uint32_t> cursors, uint32_t* order) {
  uint32_t* const next = cursors.data();
  for (uint32_t row = 0; row < buckets.size(); ++row)
    order[next[buckets[row]]++] = row;
}

} // namespace

shuffle_writer::shuffle_writer(uint32_t buckets, uint32_t readers, size_t frame_bytes, frame_queue& output)
    : bucket_count_{buckets}, readers_{readers}, output_{output} {
  // With more buckets it holds more rows, or the pieces would be too short to read quickly.
  constexpr size_t usual_row_bytes = 16;
  constexpr uint32_t usual_buckets = 256;
  most_held_rows_ = frame_bytes / usual_row_bytes * std::max(buckets / usual_buckets, 1U);
  most_held_bytes_ = 4 * frame_bytes;
}

void shuffle_writer::add(batch rows, std::span<const uint64_t> words, unsigned shift) {
  if (bucket_count_ == 1)
    buckets_.resize(buckets_.size() + rows.rows, 0);
  else
    kernels::high_bits(words, shift, buckets_.extend(rows.rows));
  held_bytes_ += rows.size_bytes();
  held_.push_back(std::move(rows));
  if (buckets_.size() >= most_held_rows_ || held_bytes_ >= most_held_bytes_)
    flush();
}

void shuffle_writer::add_hashed(batch rows, std::span<const uint64_t> hashes) {
  add(std::move(rows), hashes, 64 - std::countr_zero(bucket_count_));
}

uint32_t shuffle_writer::first_bucket_of(uint32_t reader) const {
  return ((reader * bucket_count_) + readers_ - 1) / readers_;
}

void shuffle_writer::flush() {
  if (buckets_.empty())
    return;
  const std::vector<uint32_t> starts = find_bucket_starts(buckets_.span(), bucket_count_);
  const bool is_ordered = std::ranges::is_sorted(buckets_);
  if (!is_ordered) {
    order_.resize(buckets_.size());
    order_by_bucket(buckets_.span(), starts, order_.data());
  }

  // Column by column, so that only one is in the cache at a time.
  std::vector<std::vector<packed_column>> frames(readers_);
  std::vector<column> pieces(held_.size());
  for (size_t position = 0; position < held_.front().columns.size(); ++position) {
    std::ranges::transform(held_, pieces.begin(),
                           [&](batch& rows) { return std::move(rows.columns[position]); });
    const column whole = concatenate(pieces);
    for (uint32_t reader = 0; reader < readers_; ++reader) {
      const uint32_t first = starts[first_bucket_of(reader)];
      const uint32_t count = starts[first_bucket_of(reader + 1)] - first;
      if (count > 0)
        frames[reader].push_back(is_ordered ? pack(whole.slice(first, count))
                                            : pack(gather(whole, order_.span().subspan(first, count))));
    }
  }

  for (uint32_t reader = 0; reader < readers_; ++reader) {
    const uint32_t first_bucket = first_bucket_of(reader);
    std::vector<uint32_t> ends;
    for (uint32_t bucket = first_bucket; bucket < first_bucket_of(reader + 1); ++bucket)
      ends.push_back(starts[bucket + 1] - starts[first_bucket]);
    if (!ends.empty() && ends.back() > 0)
      output_.push_back({frame::of_columns(ends.back(), frames[reader], first_bucket, ends), reader});
  }
  held_.clear();
  held_bytes_ = 0;
  buckets_.clear();
}

} // namespace volley
