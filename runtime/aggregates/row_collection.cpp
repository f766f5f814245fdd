#include "runtime/aggregates/row_collection.hpp"

#include "runtime/columns/column_builder.hpp"
#include "runtime/expressions/coded_text.hpp"

#include <numeric>

namespace volley {

row_collection::group_order::group_order(row_span groups, size_t group_count)
    : starts{group_count + 2, 0}, positions{groups.size()} {
  // Counting two places ahead leaves each start in its place once the positions are dealt out.
  uint32_t* const next = starts.data() + 1;
  for (const uint32_t group : groups)
    ++next[group + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  uint32_t* const dealt = positions.data();
  for (uint32_t position = 0; position < groups.size(); ++position)
    dealt[next[groups[position]]++] = position;
  starts.resize(group_count + 1);
}

row_collection::row_collection(const data_type& row_type)
    : no_rows_{column_builder{row_type}.finish().fields(), 0} {}

void row_collection::clear() {
  group_count_ = 0;
  bytes_ = 0;
  loose_rows_.clear();
  loose_groups_.clear();
  parts_.clear();
  part_starts_.clear();
  run_groups_.clear();
  run_offsets_.resize(1);
  run_order_.starts.clear();
}

void row_collection::add(row_span groups, batch rows) {
  constexpr size_t cached_rows = size_t{128} << 10U;
  if (groups.empty())
    return;
  for (column& values : rows.columns)
    values = evaluation::with_texts_at_hand(values);
  bytes_ += rows.size_bytes() + groups.size_bytes();
  loose_rows_.push_back(std::move(rows));
  loose_groups_.append(groups);
  if (loose_groups_.size() >= cached_rows)
    settle_loose_rows();
}

void row_collection::add_lists(row_span groups, const column& lists) {
  settle_loose_rows();
  const column rows = used_elements(lists);
  bytes_ += lists.size_bytes() + groups.size_bytes();
  add_runs(groups, lists.offsets(), {rows.fields(), rows.size()});
}

void row_collection::settle_loose_rows() {
  constexpr size_t shortest_useful_run = 4;
  if (loose_rows_.empty())
    return;
  const batch rows = concatenate(loose_rows_);
  if (rows.rows < group_count_ * shortest_useful_run) {
    add_runs(loose_groups_.span(), consecutive_rows(0, rows.rows + 1).span(), rows);
  } else {
    const group_order order{loose_groups_.span(), group_count_};
    add_runs(consecutive_rows(0, group_count_).span(), order.starts.span(),
             gather(rows, order.positions.span()));
  }
  loose_rows_.clear();
  loose_groups_.clear();
}

void row_collection::add_runs(row_span groups, row_span offsets, batch rows) {
  const uint32_t start = run_offsets_.back();
  if (rows.rows == 0)
    return;
  if (start + rows.rows >= UINT32_MAX || run_groups_.size() + groups.size() >= UINT32_MAX)
    refuse_column_size();
  run_groups_.append(groups);
  std::ranges::transform(offsets.subspan(1), run_offsets_.extend(groups.size()),
                         [shift = start - offsets.front()](uint32_t offset) { return offset + shift; });
  parts_.push_back(std::move(rows));
  part_starts_.push_back(start);
}

column row_collection::lists(row_span groups) {
  constexpr size_t long_run_rows = 64;
  settle_loose_rows();
  if (run_order_.starts.size() != group_count_ + 1 || run_order_.starts.back() != run_groups_.size())
    run_order_ = {run_groups_.span(), group_count_};
  list_selection runs = select_lists(run_order_.starts.span(), groups);
  for (uint32_t& run : runs.elements)
    run = run_order_.positions[run];
  const column of_runs = run_offsets_.back() >= run_groups_.size() * long_run_rows
                             ? copy_long_runs(runs.elements.span())
                             : gather_short_runs(runs.elements.span());
  buffer<uint32_t> offsets{groups.size() + 1};
  std::ranges::transform(runs.offsets, offsets.data(), [&](uint32_t run) { return of_runs.offsets()[run]; });
  return column::of_lists(offsets.share(), of_runs.elements());
}

column row_collection::copy_long_runs(row_span runs) const {
  std::vector<batch> pieces;
  buffer<uint32_t> offsets{1, 0};
  for (const uint32_t run : runs) {
    const uint32_t first = run_offsets_[run];
    const uint32_t count = run_offsets_[run + 1] - first;
    if (count > UINT32_MAX - offsets.back())
      refuse_column_size();
    offsets.push_back(offsets.back() + count);
    if (count == 0)
      continue;
    const size_t part = std::ranges::upper_bound(part_starts_, first) - part_starts_.begin() - 1;
    pieces.push_back(parts_[part].slice(first - part_starts_[part], count));
  }
  return column::of_lists(offsets.share(),
                          column::of_structs((pieces.empty() ? no_rows_ : concatenate(pieces)).columns));
}

column row_collection::gather_short_runs(row_span runs) {
  if (parts_.size() > 1) {
    parts_ = {concatenate(parts_)};
    part_starts_ = {0};
  }
  const list_selection rows = select_lists(run_offsets_.span(), runs);
  return column::of_lists(rows.offsets,
                          column::of_structs(gather(parts_.front(), rows.elements.span()).columns));
}

} // namespace volley
