#include "runtime/windows/window_functions.hpp"

#include "runtime/columns/gather.hpp"
#include "runtime/windows/frame_aggregates.hpp"

#include <array>

namespace volley {
namespace {

template <class Number, class Formula>
buffer<Number> for_each_row(size_t rows, const Formula& formula) {
  buffer<Number> results{rows};
  Number* const output = results.data();
  for (uint32_t row = 0; row < rows; ++row)
    output[row] = formula(row);
  return results;
}

/// Tiles differ in size by at most one row, and the larger come first.
int64_t tile_of(uint64_t place, uint64_t rows, uint64_t tiles) {
  const uint64_t small_size = rows / tiles;
  const uint64_t large_tiles = rows % tiles;
  const bool is_in_large = place < large_tiles * (small_size + 1);
  return static_cast<int64_t>(1 +
                              (is_in_large ? place / (small_size + 1) : (place - large_tiles) / small_size));
}

/// The functions that depend only on a row's place in its partition.
std::optional<column> evaluate_rank(const accumulator_spec& spec, sorted_window& window) {
  const uint32_t* const first = window.partitions().first.data();
  const uint32_t* const end = window.partitions().end.data();
  const auto integers = [&](const auto& formula) {
    return column::of_integers(for_each_row<int64_t>(window.size(), formula).share());
  };
  const auto reals = [&](const auto& formula) {
    return column::of_reals(for_each_row<double>(window.size(), formula).share());
  };
  if (spec.function == "ROW_NUMBER")
    return integers([=](uint32_t row) { return row - first[row] + 1; });
  if (spec.function == "RANK")
    return integers(
        [=, peer = window.peers().first.data()](uint32_t row) { return peer[row] - first[row] + 1; });
  if (spec.function == "DENSE_RANK")
    return integers([=, number = window.peer_numbers().data()](uint32_t row) {
      return number[row] - number[first[row]] + 1;
    });
  if (spec.function == "NTILE")
    return integers([=, tiles = spec.constants.front().integer()](uint32_t row) {
      return tile_of(row - first[row], end[row] - first[row], tiles);
    });
  if (spec.function == "PERCENT_RANK")
    return reals([=, peer = window.peers().first.data()](uint32_t row) {
      return static_cast<double>(peer[row] - first[row]) / std::max(end[row] - first[row] - 1, 1U);
    });
  if (spec.function == "CUME_DIST")
    return reals([=, peer_end = window.peers().end.data()](uint32_t row) {
      return static_cast<double>(peer_end[row] - first[row]) / (end[row] - first[row]);
    });
  return std::nullopt;
}

void keep_where_not_null(const column& values, buffer<uint8_t>& is_kept) {
  is_kept.resize(values.size(), 1);
  for (size_t row = 0; row < values.nulls().size(); ++row)
    is_kept[row] = values.nulls()[row] != 0 ? 0 : is_kept[row];
}

/// The row of each frame that is `place` rows after its first, or before its last. `no_row` if there is none.
buffer<uint32_t> pick_from_parts(frame_parts frames, uint64_t place, bool from_last) {
  const auto pick = [from_last](const row_ranges& part, uint32_t row, uint64_t steps) -> uint32_t {
    const uint32_t found = from_last ? part.end[row] - 1 - steps : part.first[row] + steps;
    return steps < part.end[row] - part.first[row] ? found : no_row;
  };
  if (frames.size() == 1)
    return for_each_row<uint32_t>(
        frames.front().size(), [&, &only = frames.front()](uint32_t row) { return pick(only, row, place); });
  if (from_last)
    std::ranges::reverse(frames);
  return for_each_row<uint32_t>(frames.front().size(), [&](uint32_t row) {
    uint64_t steps = place;
    for (const row_ranges& part : frames) {
      if (const uint32_t found = pick(part, row, steps); found != no_row)
        return found;
      steps -= part.end[row] - part.first[row];
    }
    return no_row;
  });
}

/// The same, counting only the rows in which `skip_nulls_of` is not NULL.
buffer<uint32_t> pick_from_frames(frame_parts frames, uint64_t place, bool from_last,
                                  const column* skip_nulls_of) {
  if (skip_nulls_of == nullptr)
    return pick_from_parts(std::move(frames), place, from_last);
  buffer<uint8_t> is_kept;
  keep_where_not_null(*skip_nulls_of, is_kept);
  const buffer<uint32_t> kept = narrow_frames(is_kept.span(), frames);
  buffer<uint32_t> picked = pick_from_parts(std::move(frames), place, from_last);
  for (uint32_t& row : picked)
    row = row == no_row ? no_row : kept[row];
  return picked;
}

/// The functions that give the value of one other row.
std::optional<column> evaluate_pick(const window_function& function, sorted_window& window) {
  const std::string& name = function.call.spec.function;
  const bool is_shift = name == "LAG" || name == "LEAD";
  if (!is_shift && name != "FIRST_VALUE" && name != "LAST_VALUE" && name != "NTH_VALUE")
    return std::nullopt;
  const column& values = window.values(function.call.arguments.front());
  const int64_t count = function.call.spec.constants.front().integer();
  if (count == 0)
    return values;

  // LAG is the last row of those before, and LEAD the first of those after.
  const bool from_last = is_shift ? (name == "LAG") == (count > 0) : name == "LAST_VALUE";
  window_frame frame = function.frame;
  if (is_shift)
    frame = from_last ? window_frame{frame_unit::rows, {}, {-1}} : window_frame{frame_unit::rows, {1}, {}};
  const uint64_t place = count > 0 ? count - 1 : -(count + 1);
  buffer<uint32_t> picked =
      pick_from_frames(window.frames(frame), place, from_last,
                       function.ignore_nulls && values.may_have_nulls() ? &values : nullptr);
  if (function.call.arguments.size() == 1)
    return gather_or_null(values, picked.span());
  for (uint32_t row = 0; row < picked.size(); ++row)
    picked[row] = picked[row] == no_row ? picked.size() + row : picked[row];
  return gather(concatenate(std::array{values, window.values(function.call.arguments[1])}), picked.span());
}

/// The rows that an aggregate reads, and its frames among them.
struct aggregate_input {
  batch arguments;
  frame_parts frames;

  void keep(std::span<const uint8_t> is_kept) {
    arguments = gather(arguments, narrow_frames(is_kept, frames).span());
  }
};

/// Where every frame starts with its partition and excludes nothing, a value counts only in the first row
/// that has it.
void drop_repeats(aggregate_input& input) {
  const row_ranges& frames = input.frames.front();
  const buffer<uint32_t> representatives = representatives_of(input.arguments.columns);
  buffer<uint32_t> last_starts{input.arguments.rows,
                               no_row}; // Of the partition in which each value was seen.
  buffer<uint8_t> is_first{input.arguments.rows, 0};
  for (uint32_t frame = 0, row = 0; frame < frames.size(); ++frame) {
    const uint32_t start = frames.first[frame];
    for (row = std::max(row, start); row < frames.end[frame]; ++row)
      is_first[row] = std::exchange(last_starts[representatives[row]], start) != start ? 1 : 0;
  }
  input.keep(is_first.span());
}

column evaluate_aggregate(const window_function& function, sorted_window& window) {
  const accumulator_spec& spec = function.call.spec;
  aggregate_input input{{.rows = window.size()}, window.frames(function.frame)};
  for (const uint32_t position : function.call.arguments)
    input.arguments.columns.push_back(window.values(position));

  buffer<uint8_t> is_kept;
  if (function.call.filter_column) {
    const column& passes = window.values(*function.call.filter_column);
    is_kept = for_each_row<uint8_t>(window.size(), [&](uint32_t row) { return passes.integers()[row] != 0; });
    keep_where_not_null(passes, is_kept);
  }
  const bool skips_nulls = !function.call.arguments.empty() &&
                           input.arguments.columns.front().may_have_nulls() &&
                           (spec.function == "COUNT" || spec.function == "SUM" || spec.function == "MIN" ||
                            spec.function == "MAX");
  if (skips_nulls)
    keep_where_not_null(input.arguments.columns.front(), is_kept);
  if (!is_kept.empty())
    input.keep(is_kept.span());
  if (skips_nulls)
    input.arguments.columns.front() = input.arguments.columns.front().with_nulls({});

  if (function.distinct && !function.call.arguments.empty()) {
    if (!function.frame.start.is_unbounded() || function.frame.exclusion != frame_exclusion::none)
      return aggregate_distinct_frames(spec, input.arguments.columns, input.frames);
    drop_repeats(input);
  }
  return aggregate_frames(spec, input.arguments.columns, input.arguments.rows, input.frames);
}

} // namespace

column evaluate(const window_function& function, sorted_window& window) {
  if (std::optional<column> ranks = evaluate_rank(function.call.spec, window))
    return std::move(*ranks);
  if (std::optional<column> picked = evaluate_pick(function, window))
    return std::move(*picked);
  return evaluate_aggregate(function, window);
}

} // namespace volley
