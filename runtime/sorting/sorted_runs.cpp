#include "runtime/sorting/sorted_runs.hpp"

#include <map>
#include <numeric>

namespace volley {

size_t order_range::rows() const {
  size_t total = 0;
  for (const run_slice& slice : slices)
    total += slice.end - slice.first;
  return total;
}

sorted_runs::sorted_runs(std::span<const frame> frames, std::vector<order_key> keys)
    : keys_{std::move(keys)} {
  size_t bytes = 0;
  size_t rows = 0;
  for (const frame& run : frames) {
    runs_.push_back(run.columns());
    run_rows_.push_back(run.rows());
    bytes += run.size_bytes();
    rows += run.rows();
  }
  // Unpacked, each value takes up to a word more.
  if (rows > 0)
    bytes_per_row_ += (bytes / rows) + (runs_.front().size() * sizeof(int64_t));
}

order_range sorted_runs::whole() const {
  order_range range;
  for (uint32_t run = 0; run < runs_.size(); ++run)
    range.slices.push_back({run, 0, run_rows_[run]});
  return range;
}

std::vector<value> sorted_runs::key_at(uint32_t run, size_t row) const {
  std::vector<value> key;
  key.reserve(keys_.size());
  for (const order_key& each : keys_)
    key.push_back(runs_[run][each.column].value_at(row));
  return key;
}

int sorted_runs::compare_row(uint32_t run, size_t row, std::span<const value> key) const {
  for (size_t number = 0; number < key.size(); ++number)
    if (const int order =
            compare_for(keys_[number], runs_[run][keys_[number].column].value_at(row), key[number]);
        order != 0)
      return order;
  return 0;
}

uint32_t sorted_runs::first_row_after(run_slice within, std::span<const value> key,
                                      bool equal_is_after) const {
  while (within.first < within.end) {
    const uint32_t middle = std::midpoint(within.first, within.end);
    const int order = compare_row(within.run, middle, key);
    if (order > 0 || (order == 0 && equal_is_after))
      within.end = middle;
    else
      within.first = middle + 1;
  }
  return within.first;
}

std::vector<order_range> sorted_runs::split_by_first_key() const {
  const auto sorts_first = [this](const value& left, const value& right) {
    return compare_for(keys_.front(), left, right) < 0;
  };
  std::map<value, order_range, decltype(sorts_first)> by_key{sorts_first};
  for (run_slice rest : whole().slices) {
    while (rest.first < rest.end) {
      const value key = runs_[rest.run][keys_.front().column].value_at(rest.first);
      const uint32_t end = first_row_after(rest, {&key, 1}, false);
      by_key[key].slices.push_back({rest.run, rest.first, end});
      rest.first = end;
    }
  }
  std::vector<order_range> ranges;
  ranges.reserve(by_key.size());
  for (auto& [key, range] : by_key)
    ranges.push_back(std::move(range));
  return ranges;
}

value sorted_runs::first_key_of(const order_range& range) const {
  const run_slice& slice = range.slices.front();
  return runs_[slice.run][keys_.front().column].value_at(slice.first);
}

std::vector<sorted_runs::sample> sorted_runs::sorted_samples(const order_range& range, size_t stride) const {
  std::vector<sample> samples;
  std::vector<batch> keys;
  for (uint32_t number = 0; number < range.slices.size(); ++number) {
    const run_slice& slice = range.slices[number];
    buffer<uint32_t> rows;
    for (size_t row = slice.first; row < slice.end; row += stride) {
      rows.push_back(row);
      samples.push_back({number, rows.back()});
    }
    batch& sampled = keys.emplace_back(batch{.rows = rows.size()});
    for (const order_key& key : keys_)
      sampled.columns.push_back(runs_[slice.run][key.column].gather(rows.span()));
  }
  std::vector<order_key> order = keys_;
  for (uint32_t number = 0; number < order.size(); ++number)
    order[number].column = number;
  std::vector<sample> sorted;
  sorted.reserve(samples.size());
  for (const uint32_t index : sorted_order(concatenate(keys), order))
    sorted.push_back(samples[index]);
  return sorted;
}

std::vector<order_range> sorted_runs::split(const order_range& range, size_t most_rows) const {
  if (range.rows() <= most_rows)
    return {range};
  // Each sample stands for at most `stride` rows, and in each slice a range may take in part of one more
  // stride.
  const size_t stride = std::max<size_t>(most_rows / (8 * range.slices.size()), 1);
  const size_t most_samples = (most_rows - (range.slices.size() * (stride - 1))) / stride;
  const std::vector<sample> samples = sorted_samples(range, stride);
  const size_t count = (samples.size() + most_samples - 1) / most_samples;

  std::vector<order_range> ranges(count);
  std::vector<run_slice> rests = range.slices;
  std::vector<uint32_t> samples_passed(rests.size());
  size_t next_sample = 0;
  for (size_t number = 0; number + 1 < count; ++number) {
    for (; next_sample < (number + 1) * samples.size() / count; ++next_sample)
      ++samples_passed[samples[next_sample].slice];
    const sample& splitter = samples[next_sample];
    const std::vector<value> key = key_at(rests[splitter.slice].run, splitter.row);
    for (uint32_t slice = 0; slice < rests.size(); ++slice) {
      // The cut lies after the slice's last sample before the splitter, and not after its next.
      run_slice& rest = rests[slice];
      const size_t next_sampled_row = range.slices[slice].first + (samples_passed[slice] * stride);
      const run_slice within{
          rest.run,
          std::max<uint32_t>(rest.first, samples_passed[slice] == 0 ? 0 : next_sampled_row - stride + 1),
          static_cast<uint32_t>(std::min<size_t>(next_sampled_row, rest.end))};
      const uint32_t cut =
          slice == splitter.slice ? splitter.row : first_row_after(within, key, slice > splitter.slice);
      if (cut > rest.first)
        ranges[number].slices.push_back({rest.run, std::exchange(rest.first, cut), cut});
    }
  }
  std::ranges::copy_if(rests, std::back_inserter(ranges.back().slices),
                       [](const run_slice& rest) { return rest.first < rest.end; });
  return ranges;
}

batch sorted_runs::collect(const order_range& range) const {
  const run_slice& first = range.slices.front();
  if (range.slices.size() == 1)
    return unpack(runs_[first.run], first.first, first.end - first.first);
  batch rows{.rows = range.rows()};
  for (const packed_column& example : runs_[first.run]) {
    column_builder values{example.unpack(0, 0)};
    values.reserve(rows.rows);
    for (const run_slice& slice : range.slices)
      runs_[slice.run][rows.columns.size()].unpack_into(slice.first, slice.end - slice.first, values);
    rows.columns.push_back(values.finish());
  }
  return rows;
}

} // namespace volley
