#include "runtime/sorting/chunk_pool.hpp"

namespace volley {

void chunk_pool::add(frame run) {
  const sorted_runs arrived{{&run, 1}, options_.keys};
  const std::vector<order_range> pieces = arrived.split_by_first_key();

  const std::scoped_lock lock{mutex_};
  rows_ += run.rows();
  clock_bytes_ += writers_ == 0 ? run.size_bytes() : 0;
  const auto number = static_cast<uint32_t>(first_run_ + uncut_slices_.size());
  for (const order_range& piece : pieces) {
    const value key = arrived.first_key_of(piece);
    const int64_t start = key.is_null() ? INT64_MIN : key.integer();
    chunk& grown = chunks_[start];
    grown.slices.push_back({number, piece.slices.front().first, piece.slices.front().end});
    grown.quiet_since_bytes = clock_bytes_;
    arrivals_.emplace_back(clock_bytes_, start);
  }
  uncut_slices_.push_back(pieces.size());
  runs_.push(std::move(run));
  cut_quiet_chunks();
}

void chunk_pool::cut_quiet_chunks() {
  std::vector<chunk*> quiet;
  for (; !arrivals_.empty() && arrivals_.front().first + options_.quiet_bytes < clock_bytes_;
       arrivals_.pop_front()) {
    chunk& candidate = chunks_[arrivals_.front().second];
    if (candidate.quiet_since_bytes == arrivals_.front().first && !std::exchange(candidate.was_cut, true))
      quiet.push_back(&candidate);
  }
  if (!quiet.empty())
    cut(quiet, options_.rows_per_segment);
}

void chunk_pool::close() {
  const std::scoped_lock lock{mutex_};
  if (++closed_partitions_ < options_.partitions)
    return;
  std::vector<chunk*> remaining;
  for (auto& [start, held] : chunks_)
    if (!held.slices.empty())
      remaining.push_back(&held);
  // A table of one chunk still keeps every thread busy.
  constexpr size_t least_shared_rows = 65'536;
  const size_t even_share = rows_ / options_.partitions;
  cut(remaining,
      std::min(options_.rows_per_segment, std::max(even_share + (even_share / 3), least_shared_rows)));
}

void chunk_pool::cut(std::span<chunk* const> chunks, size_t most_rows) {
  std::vector<frame> used_runs;
  std::map<uint32_t, uint32_t> place_of_run;
  std::vector<order_range> ranges;
  for (chunk* const taken : chunks) {
    ranges.push_back({std::exchange(taken->slices, {})});
    for (run_slice& slice : ranges.back().slices) {
      --uncut_slices_[slice.run - first_run_];
      const auto [place, is_new] = place_of_run.try_emplace(slice.run, used_runs.size());
      if (is_new)
        used_runs.push_back(runs_.frames()[slice.run - first_run_]);
      slice.run = place->second;
    }
  }
  for (; !uncut_slices_.empty() && uncut_slices_.front() == 0; ++first_run_) {
    uncut_slices_.pop_front();
    runs_.pop();
  }

  // A segment is built in memory, in a few copies, and no buffer of a message may pass 512 MiB.
  constexpr size_t most_segment_bytes = size_t{448} << 20U;
  const size_t segment_bytes = std::min(memory::limit_bytes() / 8 / options_.partitions, most_segment_bytes);
  const auto runs = std::make_shared<const sorted_runs>(used_runs, options_.keys);
  most_rows = std::clamp<size_t>(segment_bytes / runs->bytes_per_row(), 1, most_rows);
  for (const order_range& whole : ranges)
    for (order_range& part : runs->split(whole, most_rows))
      ready_.push_back({runs, std::move(part)});
}

std::optional<segment_rows> chunk_pool::start_writing() {
  const std::scoped_lock lock{mutex_};
  if (ready_.empty())
    return std::nullopt;
  ++writers_;
  segment_rows next = std::move(ready_.front());
  ready_.pop_front();
  return next;
}

void chunk_pool::end_writing() {
  const std::scoped_lock lock{mutex_};
  --writers_;
}

bool chunk_pool::is_drained() const {
  const std::scoped_lock lock{mutex_};
  return closed_partitions_ == options_.partitions && ready_.empty();
}

void chunk_pool::spill() {
  const std::scoped_lock lock{mutex_};
  runs_.spill();
}

size_t chunk_pool::spilled_bytes() const {
  const std::scoped_lock lock{mutex_};
  return runs_.spilled_bytes();
}

} // namespace volley
