#include "runtime/exchange/shuffle_writer.hpp"

#include "runtime/kernels/integers.hpp"

#include <bit>

namespace volley {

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
  held_.resize(rows.columns.size());
  for (size_t position = 0; position < held_.size(); ++position) {
    column& values = rows.columns[position];
    if (values.physical_layout() == layout::integers || values.physical_layout() == layout::reals)
      held_[position].numbers.push_back(pack(values));
    else
      held_[position].others.push_back(std::move(values));
  }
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
  order_.sort(buckets_.span(), bucket_count_);
  const std::vector<uint32_t>& starts = order_.starts;
  const bool was_ordered = order_.was_ordered();
  if (was_ordered)
    order_.rows = consecutive_rows(0, buckets_.size());

  // Column by column, so that only one is in the cache at a time.
  std::vector<std::vector<packed_column>> frames(readers_);
  for (held_column& moved : held_) {
    const held_column held = std::move(moved);
    const packed_column numbers = held.numbers.empty() ? packed_column{} : concatenate(held.numbers);
    const column others = held.others.empty() ? column{} : concatenate(held.others);
    for (uint32_t reader = 0; reader < readers_; ++reader) {
      const uint32_t first = starts[first_bucket_of(reader)];
      const row_span rows = order_.rows.span().subspan(first, starts[first_bucket_of(reader + 1)] - first);
      if (rows.empty())
        continue;
      if (held.others.empty())
        frames[reader].push_back(was_ordered && rows.size() == numbers.rows ? numbers
                                                                            : pack_rows(numbers, rows));
      else
        frames[reader].push_back(pack(was_ordered ? others.slice(first, rows.size()) : gather(others, rows)));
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
