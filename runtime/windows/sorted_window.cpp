#include "runtime/windows/sorted_window.hpp"

#include "runtime/columns/gather.hpp"
#include "runtime/columns/key_encoding.hpp"
#include "runtime/time/period.hpp"

#include <cmath>

namespace volley {
namespace {

/// Any greater count of rows reaches past every partition.
constexpr int64_t farthest_rows = int64_t{1} << 32U;
/// Likewise for the difference of two integers.
constexpr double farthest_value = 0x1p65;

row_ranges runs_of(std::span<const uint8_t> starts) {
  const auto size = static_cast<uint32_t>(starts.size());
  row_ranges runs{buffer<uint32_t>{size}, buffer<uint32_t>{size}};
  // Without a branch, as short runs would make it unpredictable.
  for (uint32_t row = 0, first = 0; row < size; ++row) {
    first = std::max(first, row & -uint32_t{starts[row]});
    runs.first[row] = first;
  }
  for (uint32_t row = size, end = size; row-- > 0;) {
    runs.end[row] = end;
    end = std::min(end, row | (uint32_t{starts[row]} - 1));
  }
  return runs;
}

double as_real(const value& number) {
  return number.is_real() ? number.real() : static_cast<double>(number.integer());
}

/// A distance in the units of a column laid out as integers. No value lies between two integers, so a start
/// is rounded up and an end down.
__int128 whole_distance(const value& distance, uint8_t scale, bool is_end) {
  __int128 unit = 1;
  for (uint8_t digit = 0; digit < scale; ++digit)
    unit *= 10;
  if (distance.is_integer())
    return distance.integer() * unit;
  const double units =
      std::clamp(distance.real() * static_cast<double>(unit), -farthest_value, farthest_value);
  // 0.29 is 29 hundredths, though the product of the reals falls just short.
  if (const double nearest = std::round(units); nearest / static_cast<double>(unit) == distance.real())
    return static_cast<__int128>(nearest);
  return static_cast<__int128>(is_end ? std::floor(units) : std::ceil(units));
}

buffer<int64_t> shifted_by_months(const column& times, int64_t months, const time_zone& zone) {
  const std::span<const int64_t> millis = times.integers();
  buffer<int64_t> shifted{times.size(), 0};
  for (size_t row = 0; row < times.size(); ++row)
    if (!times.is_null(row))
      shifted[row] = shift_time(millis[row], period{.months = months}, 1, zone);
  return shifted;
}

/// Each of `edges`, moved to the nearest place in its row's range.
buffer<uint32_t> clamped(row_span edges, const row_ranges& limits) {
  buffer<uint32_t> moved{limits.size()};
  for (size_t row = 0; row < limits.size(); ++row)
    moved[row] = std::clamp(edges[row], limits.first[row], limits.end[row]);
  return moved;
}

/// For each row, the first of its partition for which `lies_before(candidate, row)` is false. A row whose key
/// is NULL gets its entry of `null_edges`, and is in no other row's range. Unless `MayGoBack`, no edge of a
/// partition lies before an earlier row's.
template <bool MayGoBack = false, class Predicate>
buffer<uint32_t> advance_edges(const column& key, const row_ranges& partitions,
                               const buffer<uint32_t>& null_edges, const Predicate& lies_before) {
  buffer<uint32_t> edges{key.size()};
  uint32_t edge = 0;
  for (uint32_t row = 0; row < key.size(); ++row) {
    if (key.is_null(row)) {
      edges[row] = null_edges[row];
      continue;
    }
    if (row == partitions.first[row] || key.is_null(row - 1))
      edge = row;
    if constexpr (MayGoBack)
      while (edge > partitions.first[row] && !key.is_null(edge - 1) && !lies_before(edge - 1, row))
        --edge;
    while (edge < partitions.end[row] && !key.is_null(edge) && lies_before(edge, row))
      ++edge;
    edges[row] = edge;
  }
  return edges;
}

} // namespace

void mark_changes(const column& values, std::span<uint8_t> flags) {
  const column key = as_key(values);
  const auto mark = [&](const auto& differs) {
    if (!key.may_have_nulls()) {
      for (size_t row = 1; row < flags.size(); ++row)
        flags[row] |= differs(row);
      return;
    }
    const uint8_t* const nulls = key.nulls().data();
    for (size_t row = 1; row < flags.size(); ++row)
      flags[row] |= nulls[row] != nulls[row - 1] || (nulls[row] == 0 && differs(row));
  };
  if (key.physical_layout() == layout::texts)
    mark([&](size_t row) { return key.text(row) != key.text(row - 1); });
  else
    mark([numbers = key.integers().data()](size_t row) { return numbers[row] != numbers[row - 1]; });
}

sorted_window::sorted_window(batch rows, buffer<uint32_t> order, buffer<uint8_t> partition_starts,
                             std::span<const order_key> order_keys, order_axis axis)
    : rows_{std::move(rows)}, order_{std::move(order)}, order_keys_{order_keys}, axis_{axis},
      sorted_columns_(rows_.columns.size()), starts_{std::move(partition_starts)},
      partitions_{runs_of(starts_.span())} {
  if (std::ranges::is_sorted(order_))
    sorted_columns_.assign(rows_.columns.begin(), rows_.columns.end());
}

const column& sorted_window::values(uint32_t position) {
  std::optional<column>& sorted = sorted_columns_[position];
  if (!sorted)
    sorted = gather(std::exchange(rows_.columns[position], {}), order_.span());
  return *sorted;
}

const row_ranges& sorted_window::peers() {
  if (!peers_) {
    for (const order_key& key : order_keys_)
      mark_changes(values(key.column), starts_);
    peers_ = runs_of(starts_.span());
  }
  return *peers_;
}

const buffer<uint32_t>& sorted_window::peer_numbers() {
  if (peer_numbers_.empty()) {
    peers();
    peer_numbers_.resize(size());
    for (uint32_t row = 0, runs = 0; row < size(); ++row) {
      runs += starts_[row];
      peer_numbers_[row] = runs - 1;
    }
  }
  return peer_numbers_;
}

frame_parts sorted_window::frames(const window_frame& frame) {
  row_ranges whole{frame_edges(frame.unit, frame.start, frame_side::start),
                   frame_edges(frame.unit, frame.end, frame_side::end)};
  std::ranges::transform(whole.first, whole.end, whole.end.begin(),
                         [](uint32_t first, uint32_t end) { return std::max(first, end); });
  if (frame.exclusion != frame_exclusion::none)
    return without_excluded(whole, frame.exclusion);
  frame_parts parts;
  parts.push_back(std::move(whole));
  return parts;
}

frame_parts sorted_window::without_excluded(const row_ranges& whole, frame_exclusion exclusion) {
  const row_ranges itself{consecutive_rows(0, size()), consecutive_rows(1, size())};
  const row_ranges& gap = exclusion == frame_exclusion::current_row ? itself : peers();
  frame_parts parts;
  parts.push_back({buffer<uint32_t>{whole.first.span()}, clamped(gap.first.span(), whole)});
  if (exclusion == frame_exclusion::ties)
    parts.push_back({clamped(itself.first.span(), whole), clamped(itself.end.span(), whole)});
  parts.push_back({clamped(gap.end.span(), whole), buffer<uint32_t>{whole.end.span()}});
  return parts;
}

buffer<uint32_t> sorted_window::frame_edges(frame_unit unit, const frame_bound& bound, frame_side side) {
  const bool is_end = side == frame_side::end;
  if (bound.is_unbounded() || (unit != frame_unit::rows && bound.is_current_row())) {
    const row_ranges& runs = bound.is_unbounded() ? partitions_ : peers();
    return buffer<uint32_t>{(is_end ? runs.end : runs.first).span()};
  }
  if (unit == frame_unit::range)
    return edges_by_value(bound, side);
  // A frame ends where the next row, or the next run of peers, starts.
  const int64_t count =
      std::clamp(bound.distance.integer(), -farthest_rows, farthest_rows) + (is_end ? 1 : 0);
  return unit == frame_unit::rows ? edges_by_rows(count) : edges_by_peers(count);
}

buffer<uint32_t> sorted_window::edges_by_rows(int64_t distance) const {
  buffer<uint32_t> edges{size()};
  const auto steps = static_cast<uint32_t>(std::min<int64_t>(std::abs(distance), UINT32_MAX));
  const uint32_t* const limits = (distance < 0 ? partitions_.first : partitions_.end).data();
  uint32_t* const output = edges.data();
  for (uint32_t row = 0, end = edges.size(); row < end; ++row)
    output[row] =
        distance < 0 ? row - std::min(steps, row - limits[row]) : row + std::min(steps, limits[row] - row);
  return edges;
}

buffer<uint32_t> sorted_window::edges_by_peers(int64_t distance) {
  const buffer<uint32_t>& numbers = peer_numbers();
  buffer<uint32_t> run_starts = rows_where(starts_.span(), true);
  run_starts.push_back(size());
  const auto last_run = static_cast<int64_t>(run_starts.size() - 1);
  buffer<uint32_t> edges{size()};
  for (size_t row = 0; row < size(); ++row)
    edges[row] = std::clamp(run_starts[std::clamp<int64_t>(numbers[row] + distance, 0, last_run)],
                            partitions_.first[row], partitions_.end[row]);
  return edges;
}

buffer<uint32_t> sorted_window::edges_by_value(const frame_bound& bound, frame_side side) {
  const bool is_end = side == frame_side::end;
  const buffer<uint32_t>& null_edges = is_end ? peers().end : peers().first;
  const column& key = values(order_keys_.front().column);
  const int direction = order_keys_.front().descending ? -1 : 1;
  // A row exactly at the distance lies before the end, and not before the start.
  const int tie = is_end ? 1 : 0;
  if (bound.counts_months) {
    // The limit keeps the negation within 64 bits. So many months overflow any time.
    const int64_t months = direction * std::max(bound.distance.integer(), -INT64_MAX);
    const buffer<int64_t> limits = shifted_by_months(key, months, axis_.zone);
    return advance_edges<true>(key, partitions_, null_edges,
                               [&, times = key.integers()](uint32_t other, uint32_t row) {
                                 return direction * (static_cast<__int128>(times[other]) - limits[row]) < tie;
                               });
  }
  if (key.physical_layout() == layout::reals) {
    const double step = direction * as_real(bound.distance);
    return advance_edges(key, partitions_, null_edges,
                         [&, reals = key.reals()](uint32_t other, uint32_t row) {
                           return direction * compare_reals(reals[other], reals[row] + step) < tie;
                         });
  }
  const __int128 limit = whole_distance(bound.distance, axis_.scale, is_end) + tie;
  return advance_edges(key, partitions_, null_edges,
                       [&, numbers = key.integers()](uint32_t other, uint32_t row) {
                         return direction * (static_cast<__int128>(numbers[other]) - numbers[row]) < limit;
                       });
}

} // namespace volley
