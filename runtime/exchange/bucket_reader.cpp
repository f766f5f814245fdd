#include "runtime/exchange/bucket_reader.hpp"

#include "runtime/base/error.hpp"

namespace volley {

void bucket_reader::accept(frame input) {
  const auto ends = input.bucket_ends();
  VOLLEY_ASSERT(store_.empty() ||
                (ends.size() == bucket_rows_.size() && input.first_bucket() == first_bucket_));
  first_bucket_ = input.first_bucket();
  bucket_rows_.resize(ends.size());
  for (size_t bucket = 0; bucket < ends.size(); ++bucket)
    bucket_rows_[bucket] += ends[bucket] - (bucket == 0 ? 0 : ends[bucket - 1]);
  store_.push(std::move(input));
}

void bucket_reader::spill() {
  store_.spill();
  if (!frames_.empty())
    open_frames();
}

void bucket_reader::open_frames() {
  frames_.clear();
  for (const frame& held : store_.frames())
    frames_.push_back({held.columns(), held.bucket_ends()});
}

size_t bucket_reader::rows_in(bucket_range buckets) const {
  size_t rows = 0;
  for (uint32_t bucket = buckets.first; bucket < std::min(buckets.end, bucket_count()); ++bucket)
    rows += bucket_rows_[bucket];
  return rows;
}

bucket_range bucket_reader::buckets_from(uint32_t first, size_t wanted_rows) const {
  bucket_range buckets{first, first + 1};
  size_t rows = rows_in(buckets);
  while (buckets.end < bucket_count() && rows + bucket_rows_[buckets.end] <= wanted_rows)
    rows += bucket_rows_[buckets.end++];
  return buckets;
}

void bucket_reader::start_reading(bucket_range buckets) {
  if (frames_.empty())
    open_frames();
  reading_ = buckets;
  rows_left_ = rows_in(buckets);
  next_frame_ = 0;
  rows_read_of_frame_ = 0;
}

void bucket_reader::prefetch(size_t number) const {
  if (number >= frames_.size())
    return;
  const open_frame& ahead = frames_[number];
  const size_t first = ahead.start_of(reading_.first);
  constexpr size_t most_rows = 512; // From there on, the hardware has seen the pattern.
  for (const packed_column& packed : ahead.columns)
    packed.prefetch(first, std::min(ahead.start_of(reading_.end) - first, most_rows));
}

std::optional<batch> bucket_reader::read(size_t most_rows) {
  constexpr size_t frames_ahead = 2;
  batch rows{.rows = std::min(most_rows, rows_left_)};
  if (rows.rows == 0)
    return std::nullopt;
  rows_left_ -= rows.rows;

  std::vector<column_builder> builders;
  for (size_t missing = rows.rows; missing > 0;) {
    const open_frame& current = frames_[next_frame_];
    const size_t first = current.start_of(reading_.first) + rows_read_of_frame_;
    const size_t available = current.start_of(reading_.end) - first;
    const size_t count = std::min(available, missing);
    rows_read_of_frame_ += count;
    if (count == available) {
      prefetch(next_frame_++ + frames_ahead);
      rows_read_of_frame_ = 0;
    }
    if (count == rows.rows)
      return unpack(current.columns, first, count);
    for (size_t position = 0; position < current.columns.size() && count > 0; ++position) {
      if (position == builders.size())
        builders.emplace_back(current.columns[position].unpack(0, 0)).reserve(rows.rows);
      current.columns[position].unpack_into(first, count, builders[position]);
    }
    missing -= count;
  }
  for (column_builder& builder : builders)
    rows.columns.push_back(builder.finish());
  return rows;
}

} // namespace volley
