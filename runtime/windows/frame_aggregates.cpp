#include "runtime/windows/frame_aggregates.hpp"

#include "runtime/columns/gather.hpp"
#include "runtime/columns/key_encoding.hpp"
#include "runtime/kernels/integers.hpp"

#include <numeric>

namespace volley {
namespace {

/// Each state of a `state_tree` sums up two to the power of this many of those below it.
constexpr unsigned branching_bits = 3;
/// How many frames an accumulator holds at once.
constexpr size_t frames_at_once = 1024;

/// Works out `of_part` for each part of the frames, and folds each row's results from left to right.
template <class OfPart, class Fold>
auto fold_parts(const frame_parts& frames, const OfPart& of_part, const Fold& fold) {
  auto results = of_part(frames.front());
  for (const row_ranges& part : std::span{frames}.subspan(1))
    std::ranges::transform(results, of_part(part), results.begin(), fold);
  return results;
}

/// Folds what `of_range(first, end)` gives for each range of a row's frame.
template <class T, class OfRange, class Fold>
buffer<T> fold_ranges(const frame_parts& frames, const OfRange& of_range, const Fold& fold) {
  const auto of_part = [&](const row_ranges& part) {
    buffer<T> results{part.size()};
    std::ranges::transform(part.first, part.end, results.begin(), of_range);
    return results;
  };
  return fold_parts(frames, of_part, fold);
}

null_flags empty_frames(const frame_parts& frames) {
  buffer<uint8_t> is_empty = fold_ranges<uint8_t>(frames, std::equal_to{}, std::logical_and{});
  return std::ranges::find(is_empty, 1) == is_empty.end() ? null_flags{} : is_empty.share();
}

column count_frames(const frame_parts& frames) {
  const auto count = [](uint32_t first, uint32_t end) { return end - first; };
  return column::of_integers(fold_ranges<int64_t>(frames, count, std::plus{}).share());
}

/// By differences of running totals. Nothing if a total might overflow.
std::optional<column> sum_integer_frames(std::span<const int64_t> values, const frame_parts& frames) {
  const auto [min, max] = kernels::find_extremes(values);
  const int64_t most = INT64_MAX / static_cast<int64_t>(values.size() + 1);
  if (min < -most || max > most)
    return std::nullopt;
  buffer<int64_t> totals{values.size() + 1};
  totals[0] = 0;
  std::partial_sum(values.begin(), values.end(), totals.begin() + 1);
  const auto sum = [all = totals.data()](uint32_t first, uint32_t end) { return all[end] - all[first]; };
  return column::of_integers(fold_ranges<int64_t>(frames, sum, std::plus{}).share(), empty_frames(frames));
}

/// Each frame is cut at `middle`. The folds from each row up to it are worked out when it moves, and the fold
/// from it onwards grows with the frame. So each value is folded twice, and nothing is ever subtracted, which
/// would let a large real spoil the sums after it.
template <class T, class Fold>
buffer<T> fold_sliding(std::span<const T> values, const row_ranges& frames, T identity, const Fold& fold) {
  buffer<T> results{frames.size()};
  buffer<T> up_to_middle{values.size() + 1, identity};
  T past_middle = identity;
  uint32_t middle = 0;
  uint32_t reached = 0;
  uint32_t folded_from = 0;
  for (size_t row = 0; row < frames.size(); ++row) {
    const uint32_t first = frames.first[row];
    const uint32_t end = frames.end[row];
    if (first > middle || first < folded_from || end < reached) {
      folded_from = first;
      middle = reached = end;
      up_to_middle[middle] = past_middle = identity;
      for (uint32_t next = middle; next > first; --next)
        up_to_middle[next - 1] = fold(values[next - 1], up_to_middle[next]);
    }
    for (; reached < end; ++reached)
      past_middle = fold(past_middle, values[reached]);
    results[row] = fold(up_to_middle[first], past_middle);
  }
  return results;
}

template <class T, class Fold>
buffer<T> fold_frames(std::span<const T> values, const frame_parts& frames, T identity, const Fold& fold) {
  const auto of_part = [&](const row_ranges& part) { return fold_sliding(values, part, identity, fold); };
  return fold_parts(frames, of_part, fold);
}

column extremes_of_frames(const column& values, const data_type& type, const frame_parts& frames,
                          bool is_max) {
  const column key = as_key(values);
  if (key.physical_layout() == layout::texts) {
    const auto better = [&](uint32_t left, uint32_t right) {
      if (left == no_row || right == no_row)
        return std::min(left, right);
      return (key.text(left) < key.text(right)) == is_max ? right : left;
    };
    return gather_or_null(values,
                          fold_frames(consecutive_rows(0, key.size()).span(), frames, no_row, better).span());
  }
  buffer<int64_t> found = is_max ? fold_frames(key.integers(), frames, INT64_MIN,
                                               [](int64_t a, int64_t b) { return std::max(a, b); })
                                 : fold_frames(key.integers(), frames, INT64_MAX,
                                               [](int64_t a, int64_t b) { return std::min(a, b); });
  return from_key(column::of_integers(found.share(), empty_frames(frames)), type);
}

std::optional<column> fold_plain_frames(const accumulator_spec& spec, const column& values,
                                        const frame_parts& frames) {
  if (spec.function == "MIN" || spec.function == "MAX")
    return extremes_of_frames(values, spec.result_type, frames, spec.function == "MAX");
  if (spec.function == "SUM" && values.physical_layout() == layout::reals)
    return column::of_reals(fold_frames(values.reals(), frames, 0.0, std::plus{}).share(),
                            empty_frames(frames));
  if (spec.function == "SUM" && values.physical_layout() == layout::integers)
    return sum_integer_frames(values.integers(), frames);
  return std::nullopt;
}

/// Rows, or states, that are about to be added to an accumulator's groups.
class additions {
public:
  /// Without `states`, it adds rows of `arguments`.
  additions(accumulator& target, std::span<const column> arguments, const column* states = nullptr)
      : target_{target}, arguments_{arguments}, states_{states} {}

  void add(uint32_t group, uint32_t first, uint32_t end) {
    for (; first < end; ++first) {
      groups_.push_back(group);
      rows_.push_back(first);
      if (rows_.size() == batch_rows)
        flush();
    }
  }

  void flush() {
    if (rows_.empty())
      return;
    if (states_ != nullptr) {
      target_.merge(groups_.span(), gather(*states_, rows_.span()));
    } else {
      std::vector<column> picked;
      for (const column& argument : arguments_)
        picked.push_back(gather(argument, rows_.span()));
      target_.add(groups_.span(), picked);
    }
    groups_.clear();
    rows_.clear();
  }

private:
  accumulator& target_;
  std::span<const column> arguments_;
  const column* states_;
  buffer<uint32_t> groups_;
  buffer<uint32_t> rows_;
};

/// The states of aligned runs of 8, 64, 512... rows. Any frame is a few rows and states of each size, and
/// they are added from left to right, so that ARRAY_AGG and its like see the window's order.
class state_tree {
public:
  /// With a `widest` of 0 it keeps no states, and adds every row of every frame.
  state_tree(accumulator& worker, std::span<const column> arguments, size_t rows, size_t widest)
      : worker_{worker}, arguments_{arguments} {
    for (unsigned bits = branching_bits; (widest >> bits) > 1; bits += branching_bits)
      add_level(rows >> bits);
  }

  /// Adds frame `i` to group `i` of the accumulator.
  void add_frames(row_span firsts, row_span ends) {
    add_from_level(0, buffer<uint32_t>{firsts}, buffer<uint32_t>{ends});
  }

private:
  additions additions_at(size_t level) const {
    return {worker_, arguments_, level == 0 ? nullptr : &levels_[level - 1]};
  }

  void add_level(size_t size) {
    std::vector<column> parts;
    for (size_t done = 0; done < size; done += frames_at_once) {
      const buffer<uint32_t> groups = consecutive_rows(0, std::min(frames_at_once, size - done));
      worker_.clear();
      worker_.grow(groups.size());
      additions below = additions_at(levels_.size());
      for (const uint32_t group : groups)
        below.add(group, (done + group) << branching_bits, (done + group + 1) << branching_bits);
      below.flush();
      parts.push_back(worker_.states(groups.span()));
    }
    levels_.push_back(concatenate(parts));
  }

  void add_from_level(size_t level, const buffer<uint32_t>& firsts, const buffer<uint32_t>& ends) {
    // The part of each frame that the next level covers, in that level's units.
    buffer<uint32_t> inner_firsts{firsts.size(), 0};
    buffer<uint32_t> inner_ends{firsts.size(), 0};
    additions own = additions_at(level);
    for (uint32_t group = 0; group < firsts.size(); ++group) {
      const uint32_t first = (firsts[group] + (uint64_t{1} << branching_bits) - 1) >> branching_bits;
      const uint32_t end = ends[group] >> branching_bits;
      const bool has_inner = level < levels_.size() && first < end;
      own.add(group, firsts[group], has_inner ? first << branching_bits : ends[group]);
      inner_firsts[group] = has_inner ? first : 0;
      inner_ends[group] = has_inner ? end : 0;
    }
    own.flush();
    if (level == levels_.size())
      return;
    add_from_level(level + 1, inner_firsts, inner_ends);
    for (uint32_t group = 0; group < firsts.size(); ++group)
      if (inner_ends[group] > 0)
        own.add(group, inner_ends[group] << branching_bits, ends[group]);
    own.flush();
  }

  accumulator& worker_;
  std::span<const column> arguments_;
  std::vector<column> levels_;
};

/// Frames without those that repeat the one before, as those of peers do.
struct different_frames {
  explicit different_frames(const frame_parts& all) : parts(all.size()), of_row{all.front().size()} {
    for (size_t row = 0; row < of_row.size(); ++row) {
      const auto has_moved = [&](const row_ranges& part) {
        return part.first[row] != part.first[row - 1] || part.end[row] != part.end[row - 1];
      };
      if (row == 0 || std::ranges::any_of(all, has_moved))
        add(all, row);
      of_row[row] = size() - 1;
    }
  }

  size_t size() const { return parts.front().size(); }

  void add(const frame_parts& all, size_t row) {
    for (size_t place = 0; place < all.size(); ++place) {
      const uint32_t first = all[place].first[row];
      const uint32_t end = all[place].end[row];
      parts[place].first.push_back(first);
      parts[place].end.push_back(end);
      widest = std::max<size_t>(widest, end - first);
      total_rows += end - first;
    }
  }

  /// Gives each row's result. `fill(done, count)` adds the `count` frames that follow the first `done` to the
  /// accumulator's groups.
  column results(accumulator& worker, const std::function<void(size_t, size_t)>& fill) const {
    std::vector<column> found;
    for (size_t done = 0; done < size(); done += frames_at_once) {
      const size_t count = std::min(frames_at_once, size() - done);
      worker.clear();
      worker.grow(count);
      fill(done, count);
      found.push_back(worker.results(consecutive_rows(0, count).span()));
    }
    return gather(concatenate(found), of_row.span());
  }

  frame_parts parts;
  buffer<uint32_t> of_row;
  size_t widest = 0;
  size_t total_rows = 0;
};

/// Keeps count of each value's copies in the frame, as its parts slide along.
column count_distinct_frames(const buffer<uint32_t>& representatives, const frame_parts& frames) {
  buffer<uint32_t> copies{representatives.size(), 0};
  int64_t count = 0;
  const auto enter = [&](uint32_t row) { count += copies[representatives[row]]++ == 0 ? 1 : 0; };
  const auto leave = [&](uint32_t row) { count -= --copies[representatives[row]] == 0 ? 1 : 0; };
  std::vector<std::pair<uint32_t, uint32_t>> counted(frames.size());
  buffer<int64_t> counts{frames.front().size()};
  for (size_t row = 0; row < counts.size(); ++row) {
    for (size_t place = 0; place < frames.size(); ++place) {
      auto [first, end] = counted[place];
      const uint32_t next_first = frames[place].first[row];
      const uint32_t next_end = frames[place].end[row];
      while (end < next_end)
        enter(end++);
      while (first > next_first)
        enter(--first);
      while (first < next_first)
        leave(first++);
      while (end > next_end)
        leave(--end);
      counted[place] = {first, end};
    }
    counts[row] = count;
  }
  return column::of_integers(counts.share());
}

} // namespace

buffer<uint32_t> narrow_frames(std::span<const uint8_t> is_kept, frame_parts& frames) {
  buffer<uint32_t> kept_before{is_kept.size() + 1};
  kept_before[0] = 0;
  std::inclusive_scan(is_kept.begin(), is_kept.end(), kept_before.begin() + 1, std::plus{}, uint32_t{0});
  for (row_ranges& part : frames)
    for (buffer<uint32_t>* edges : {&part.first, &part.end})
      for (uint32_t& edge : *edges)
        edge = kept_before[edge];
  return rows_where(is_kept, true);
}

column aggregate_frames(const accumulator_spec& spec, std::span<const column> arguments, size_t argument_rows,
                        const frame_parts& frames) {
  if (arguments.empty() || !arguments.front().may_have_nulls()) {
    if (spec.function == "COUNT")
      return count_frames(frames);
    if (arguments.size() == 1 && !spec.argument_types.front().is_multi_value())
      if (std::optional<column> folded = fold_plain_frames(spec, arguments.front(), frames))
        return std::move(*folded);
  }
  const different_frames wanted{frames};
  const std::unique_ptr<accumulator> worker = make_accumulator(spec);
  const bool overlap_much = (wanted.total_rows >> (branching_bits + 1)) > argument_rows;
  state_tree tree{*worker, arguments, argument_rows, overlap_much ? wanted.widest : 0};
  return wanted.results(*worker, [&](size_t done, size_t count) {
    for (const row_ranges& part : wanted.parts)
      tree.add_frames(part.first.span().subspan(done, count), part.end.span().subspan(done, count));
  });
}

column aggregate_distinct_frames(const accumulator_spec& spec, std::span<const column> arguments,
                                 const frame_parts& frames) {
  const buffer<uint32_t> representatives = representatives_of(arguments);
  if (spec.function == "COUNT" && !arguments.front().may_have_nulls())
    return count_distinct_frames(representatives, frames);
  const different_frames wanted{frames};
  const std::unique_ptr<accumulator> worker = make_accumulator(spec);
  buffer<uint32_t> last_frames{representatives.size(), no_row}; // In which each value was seen.
  return wanted.results(*worker, [&](size_t done, size_t count) {
    additions rows{*worker, arguments};
    for (uint32_t frame = done; frame < done + count; ++frame)
      for (const row_ranges& part : wanted.parts)
        for (uint32_t row = part.first[frame]; row < part.end[frame]; ++row)
          if (std::exchange(last_frames[representatives[row]], frame) != frame)
            rows.add(frame - done, row, row + 1);
    rows.flush();
  });
}

buffer<uint32_t> representatives_of(std::span<const column> values) {
  const batch rows{{values.begin(), values.end()}, values.front().size()};
  std::vector<order_key> keys;
  for (uint32_t position = 0; position < values.size(); ++position)
    keys.push_back({position});
  const buffer<uint32_t> order = sorted_order(rows, keys);
  buffer<uint8_t> is_new{rows.rows, 0};
  for (const column& each : values)
    mark_changes(gather(each, order.span()), is_new);
  buffer<uint32_t> representatives{rows.rows};
  for (size_t place = 0, first = 0; place < rows.rows; ++place) {
    first = is_new[place] != 0 ? place : first;
    representatives[order[place]] = order[first];
  }
  return representatives;
}

} // namespace volley
