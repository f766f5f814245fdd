#include "runtime/aggregates/basic_accumulators.hpp"

#include "runtime/base/error.hpp"
#include "runtime/columns/key_encoding.hpp"
#include "runtime/kernels/integers.hpp"
#include "runtime/memory/buffer.hpp"

#include <array>
#include <functional>
#include <numeric>

namespace volley {
namespace {

[[noreturn, gnu::noinline]] void refuse_overflow() {
  throw query_error{error_category::invalid_input, "A SUM overflows the 64 bits of a BIGINT."}.hint(
      "Cast its argument to DOUBLE.");
}

template <class T>
shared_array<T> gather_states(const buffer<T>& states, row_span groups) {
  buffer<T> picked{groups.size()};
  std::ranges::transform(groups, picked.begin(),
                         [all = states.data()](uint32_t group) { return all[group]; });
  return picked.share();
}

/// Calls `update(state, row)` for each row. States beyond the cache are fetched some rows ahead.
template <class T, class Update>
void update_states(buffer<T>& states, row_span groups, const Update& update) {
  constexpr size_t cached_bytes = size_t{1} << 20U;
  constexpr size_t prefetch_distance = 48;
  T* const all = states.data();
  size_t row = 0;
  if (states.size() * sizeof(T) > cached_bytes) {
    for (; row + prefetch_distance < groups.size(); ++row) {
      __builtin_prefetch(all + groups[row + prefetch_distance], 1);
      update(all[groups[row]], row);
    }
  }
#pragma GCC unroll 4
  for (; row < groups.size(); ++row)
    update(all[groups[row]], row);
}

/// Like `update_states`, but where many rows in a row share a group it calls `update_run(state, first,
/// count)`, since each single update would wait for the one before.
template <class T, class Update, class UpdateRun>
void update_states(buffer<T>& states, row_span groups, const Update& update, const UpdateRun& update_run) {
  constexpr size_t piece_rows = 64;
  size_t done = 0;
  const auto update_rows_until = [&](size_t end) {
    update_states(states, groups.subspan(done, end - done),
                  [&update, done](T& state, size_t row) { update(state, done + row); });
  };
  for (size_t first = 0; first + piece_rows <= groups.size(); first += piece_rows) {
    const uint32_t* const piece = groups.data() + first;
    if (piece[0] != piece[piece_rows - 1] ||
        std::memcmp(piece, piece + 1, (piece_rows - 1) * sizeof(uint32_t)) != 0)
      continue;
    update_rows_until(first);
    update_run(states[piece[0]], first, piece_rows);
    done = first + piece_rows;
  }
  update_rows_until(groups.size());
}

class count_accumulator final : public accumulator {
public:
  void clear() override { counts_.clear(); }
  void grow(size_t groups) override { counts_.resize(groups, 0); }

  void add(row_span groups, std::span<const column> arguments) override {
    if (const uint8_t* const nulls = nulls_of(arguments))
      update_states(counts_, groups, [nulls](int64_t& count, size_t row) { count += 1 - nulls[row]; });
    else
      update_states(
          counts_, groups, [](int64_t& count, size_t) { ++count; },
          [](int64_t& count, size_t, size_t rows) { count += static_cast<int64_t>(rows); });
  }

  void merge(row_span groups, const column& states) override {
    update_states(counts_, groups,
                  [more = states.integers()](int64_t& count, size_t row) { count += more[row]; });
  }

  column states(row_span groups) const override {
    return column::of_integers(gather_states(counts_, groups));
  }
  column results(row_span groups) const override { return states(groups); }

  column states_of_rows(std::span<const column> arguments, size_t rows) override {
    const uint8_t* const nulls = nulls_of(arguments);
    if (nulls == nullptr) {
      if (ones_.size() < rows)
        ones_ = buffer<int64_t>{rows, 1}.share();
      return column::of_integers(ones_.slice(0, rows));
    }
    buffer<int64_t> counts{rows};
    std::transform(nulls, nulls + rows, counts.begin(), [](uint8_t is_null) { return 1 - is_null; });
    return column::of_integers(counts.share());
  }

  void add_to_only_group(std::span<const column> arguments, size_t rows) override {
    const uint8_t* const nulls = nulls_of(arguments);
    counts_[0] += nulls == nullptr ? static_cast<int64_t>(rows) : std::count(nulls, nulls + rows, 0);
  }

private:
  static const uint8_t* nulls_of(std::span<const column> arguments) {
    return arguments.empty() || !arguments.front().may_have_nulls() ? nullptr
                                                                    : arguments.front().nulls().data();
  }

  buffer<int64_t> counts_;
  shared_array<int64_t> ones_;
};

struct integer_sum {
  using number = int64_t;
  static constexpr number identity = 0;

  static void fold(number& state, number more) {
    if (__builtin_add_overflow(state, more, &state)) [[unlikely]]
      refuse_overflow();
  }

  static number fold_all(std::span<const number> values) {
    __int128 total = 0;
    for (const number each : values)
      total += each;
    if (total != static_cast<number>(total))
      refuse_overflow();
    return static_cast<number>(total);
  }
};

struct real_sum {
  using number = double;
  static constexpr number identity = 0;

  static void fold(number& state, number more) { state += more; }

  static number fold_all(std::span<const number> values) {
    // Separate sums, so that no addition waits for the one before.
    std::array<number, 8> sums{};
    for (; values.size() >= sums.size(); values = values.subspan(sums.size()))
      for (size_t lane = 0; lane < sums.size(); ++lane)
        sums[lane] += values[lane];
    number total = 0;
    for (const std::span<const number> rest : {std::span<const number>{sums}, values})
      for (const number each : rest)
        total += each;
    return total;
  }
};

struct minimum {
  using number = int64_t;
  static constexpr number identity = INT64_MAX;

  static void fold(number& state, number more) { state = std::min(state, more); }
  static number fold_all(std::span<const number> values) { return kernels::find_extremes(values).min; }
};

struct maximum {
  using number = int64_t;
  static constexpr number identity = INT64_MIN;

  static void fold(number& state, number more) { state = std::max(state, more); }
  static number fold_all(std::span<const number> values) { return kernels::find_extremes(values).max; }
};

template <class Combine, int64_t Identity>
struct bitwise {
  using number = int64_t;
  static constexpr number identity = Identity;

  static void fold(number& state, number more) { state = Combine{}(state, more); }
  static number fold_all(std::span<const number> values) {
    return std::accumulate(values.begin(), values.end(), identity, Combine{});
  }
};

/// Folds numbers into a state of the same kind. MIN and MAX take reals as integers of the same order.
template <class Operation>
class folding_accumulator final : public accumulator {
  using number = typename Operation::number;
  static constexpr bool folds_reals = std::is_same_v<number, double>;

public:
  explicit folding_accumulator(const accumulator_spec& spec)
      : result_type_{spec.result_type}, may_stay_empty_{spec.may_stay_empty} {}

  void clear() override {
    states_.clear();
    empty_.clear();
  }

  void grow(size_t groups) override {
    states_.resize(groups, Operation::identity);
    if (may_stay_empty_)
      empty_.resize(groups, 1);
  }

  void add(row_span groups, std::span<const column> arguments) override {
    merge(groups, states_of_rows(arguments, groups.size()));
  }

  void merge(row_span groups, const column& states) override {
    const column values = with_identity_for_null(states);
    const std::span<const number> more = values.numbers<number>();
    update_states(
        states_, groups, [more](number& state, size_t row) { Operation::fold(state, more[row]); },
        [more](number& state, size_t first, size_t rows) {
          Operation::fold(state, Operation::fold_all(more.subspan(first, rows)));
        });
    if (may_stay_empty_ && states.may_have_nulls())
      update_states(empty_, groups,
                    [nulls = states.nulls().data()](uint8_t& empty, size_t row) { empty &= nulls[row]; });
    else if (may_stay_empty_)
      update_states(empty_, groups, [](uint8_t& empty, size_t) { empty = 0; });
  }

  column states(row_span groups) const override {
    return as_column(gather_states(states_, groups),
                     may_stay_empty_ ? gather_states(empty_, groups) : null_flags{});
  }

  column results(row_span groups) const override {
    return folds_reals ? states(groups) : from_key(states(groups), result_type_);
  }

  column states_of_rows(std::span<const column> arguments, size_t /*rows*/) override {
    return folds_reals ? arguments.front() : as_key(arguments.front());
  }

  void add_to_only_group(std::span<const column> arguments, size_t rows) override {
    const column states = states_of_rows(arguments, rows);
    if (rows == 0 ||
        (states.may_have_nulls() && std::ranges::find(states.nulls(), 0) == states.nulls().end()))
      return;
    const column values = with_identity_for_null(states);
    Operation::fold(states_[0], Operation::fold_all(values.numbers<number>()));
    if (may_stay_empty_)
      empty_[0] = 0;
  }

private:
  static column as_column(shared_array<number> values, null_flags nulls = {}) {
    if constexpr (folds_reals)
      return column::of_reals(std::move(values), std::move(nulls));
    else
      return column::of_integers(std::move(values), std::move(nulls));
  }

  static column with_identity_for_null(const column& values) {
    if (!values.may_have_nulls())
      return values;
    buffer<int64_t> filled{values.size()};
    kernels::replace_nulls(values.integers(), values.nulls().data(),
                           __builtin_bit_cast(int64_t, Operation::identity), filled.data());
    return as_column(filled.share().template as<number>());
  }

  data_type result_type_;
  bool may_stay_empty_;
  buffer<number> states_;
  buffer<uint8_t> empty_;
};

} // namespace

std::unique_ptr<accumulator> make_basic_accumulator(const accumulator_spec& spec) {
  if (spec.function == "COUNT")
    return std::make_unique<count_accumulator>();
  if (spec.argument_types.size() != 1)
    return nullptr;
  const layout shape = spec.argument_types.front().physical_layout();
  if (shape != layout::integers && shape != layout::reals)
    return nullptr;
  if (spec.function == "SUM" && shape == layout::integers)
    return std::make_unique<folding_accumulator<integer_sum>>(spec);
  if (spec.function == "SUM")
    return std::make_unique<folding_accumulator<real_sum>>(spec);
  if (spec.function == "MIN")
    return std::make_unique<folding_accumulator<minimum>>(spec);
  if (spec.function == "MAX")
    return std::make_unique<folding_accumulator<maximum>>(spec);
  if (spec.function == "BIT_AND")
    return std::make_unique<folding_accumulator<bitwise<std::bit_and<>, -1>>>(spec);
  if (spec.function == "BIT_OR")
    return std::make_unique<folding_accumulator<bitwise<std::bit_or<>, 0>>>(spec);
  if (spec.function == "BIT_XOR")
    return std::make_unique<folding_accumulator<bitwise<std::bit_xor<>, 0>>>(spec);
  return nullptr;
}

} // namespace volley
