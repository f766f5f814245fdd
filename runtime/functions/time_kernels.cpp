#include "runtime/functions/time_kernels.hpp"

#include "runtime/functions/time_units.hpp"
#include "runtime/kernels/integers.hpp"
#include "runtime/time/calendar.hpp"
#include "runtime/time/period.hpp"

namespace volley {
namespace {

/// Within this of 1970, differences are exact as doubles and no bucket's end overflows.
bool is_ordinary(kernels::extremes times) {
  constexpr int64_t limit = int64_t{1} << 50;
  return times.min > -limit && times.max < limit;
}

/// The times with each NULL replaced by some other row's time, so that it widens no range.
column without_gaps(const column& times) {
  if (!times.may_have_nulls())
    return times;
  const uint8_t* const present = std::ranges::find(times.nulls(), 0);
  const int64_t filler =
      present == times.nulls().end() ? 0 : times.integers()[present - times.nulls().begin()];
  buffer<int64_t> filled{times.size()};
  std::transform(times.nulls().begin(), times.nulls().end(), times.integers().begin(), filled.data(),
                 [filler](uint8_t is_null, int64_t time) { return is_null != 0 ? filler : time; });
  return column::of_integers(filled.share());
}

/// Columns of one value. The last is kept, as the next batch usually has the same.
class repeater {
public:
  shared_array<int64_t> repeat(int64_t number, size_t rows) {
    if (last_.size() < rows || last_[0] != number)
      last_ = buffer<int64_t>{rows, number}.share();
    return last_.slice(0, rows);
  }

private:
  shared_array<int64_t> last_;
};

class time_rounding_kernel final : public kernel {
public:
  explicit time_rounding_kernel(const expression& call)
      : rounds_up_{call.is_call("TIME_CEIL")},
        zone_{time_zone::named(call.arguments()[3].constant().text())} {
    if (const value& origin = call.arguments()[2].constant(); !origin.is_null())
      origin_ = origin.integer();
  }

  size_t operands_needed() const override { return 2; }

  column run(operands arguments, size_t rows) override {
    const null_flags nulls = any_null(arguments, rows);
    if (arguments[1].constant && !arguments[1].is_null(0)) {
      use_period(arguments[1].text(0));
      return column::of_integers(round_all(without_gaps(arguments[0].values).integers()), nulls);
    }
    buffer<int64_t> rounded{rows, 0};
    for (size_t row = 0; row < rows; ++row) {
      if (nulls.empty() || nulls[row] == 0) {
        use_period(arguments[1].text(row));
        rounded[row] = round_one(arguments[0].numbers<int64_t>()[row]);
      }
    }
    return column::of_integers(rounded.share(), nulls);
  }

private:
  void use_period(std::string_view text) {
    if (buckets_ && text == period_)
      return;
    buckets_ = time_buckets{period::of(text), zone_, origin_};
    period_ = text;
    recent_ = {0, 0};
  }

  int64_t round_one(int64_t time) {
    if (!recent_.contains(time))
      recent_ = buckets_->bucket_of(time);
    return rounds_up_ && time != recent_.start ? recent_.end : recent_.start;
  }

  shared_array<int64_t> round_all(std::span<const int64_t> times) {
    const kernels::extremes range = kernels::find_extremes(times);
    const int64_t first = round_one(range.min);
    const time_interval first_bucket = recent_;
    if (first_bucket.contains(range.max) && round_one(range.max) == first)
      return repeater_.repeat(first, times.size());
    rows_seen_ += times.size();
    if (is_ordinary(range) && is_ordinary({first_bucket.start, first_bucket.end})) {
      if (const auto length = buckets_->fixed_millis()) {
        const int64_t start = first_bucket.start - (rounds_up_ ? *length - 1 : 0);
        return vectors::count_steps(times, start, *length, *length, first_bucket.start).share();
      }
      if (list_boundaries(range, first_bucket))
        return round_by_boundaries(times).share();
    }
    buffer<int64_t> rounded{times.size()};
    std::ranges::transform(times, rounded.data(), [this](int64_t time) { return round_one(time); });
    return rounded.share();
  }

  /// Makes `boundaries_` cover the range, unless that would cost more than the rows so far did.
  bool list_boundaries(kernels::extremes range, time_interval first_bucket) {
    constexpr size_t most_boundaries = 1 << 16;
    if (!boundaries_.empty() && boundaries_.front() <= range.min && range.max < boundaries_.back())
      return true;
    const size_t estimate = (range.max - range.min) / (first_bucket.end - first_bucket.start);
    if (estimate > std::min(rows_seen_, most_boundaries))
      return false;
    rows_seen_ -= estimate;
    boundaries_ = {first_bucket.start};
    while (boundaries_.back() <= range.max)
      boundaries_.push_back(std::max(buckets_->bucket_of(boundaries_.back()).end, boundaries_.back() + 1));
    return true;
  }

  /// Buckets are nearly alike, so a guess from their mean length is seldom off.
  buffer<int64_t> round_by_boundaries(std::span<const int64_t> times) const {
    const auto count = static_cast<int64_t>(boundaries_.size() - 1);
    const int64_t mean_length = ((boundaries_.back() - boundaries_.front()) / count) + 1;
    buffer<int64_t> rounded = vectors::count_steps(times, boundaries_.front(), mean_length, 1, 0);
    for (size_t row = 0; row < times.size(); ++row) {
      const int64_t* start = boundaries_.data() + rounded[row];
      while (times[row] < start[0])
        --start;
      while (times[row] >= start[1])
        ++start;
      rounded[row] = start[rounds_up_ && times[row] != start[0] ? 1 : 0];
    }
    return rounded;
  }

  bool rounds_up_;
  time_zone zone_;
  std::optional<int64_t> origin_;
  std::string period_;
  std::optional<time_buckets> buckets_;
  time_interval recent_{0, 0};
  std::vector<int64_t> boundaries_;
  size_t rows_seen_ = 0;
  repeater repeater_;
};

class extracting_kernel final : public kernel {
public:
  explicit extracting_kernel(const expression& call)
      : field_{time_field_named(call.arguments()[1].constant().text())} {
    if (field_.name != "EPOCH")
      zone_ = time_zone::named(call.arguments()[2].constant().text());
  }

  size_t operands_needed() const override { return 1; }

  column run(operands arguments, size_t /*rows*/) override {
    const column locals = to_local(without_gaps(arguments[0].values));
    return column::of_integers(extract(locals.integers()), arguments[0].values.nulls());
  }

private:
  column to_local(const column& times) const {
    if (zone_.is_utc())
      return times;
    buffer<int64_t> locals{times.size()};
    std::ranges::transform(times.integers(), locals.data(),
                           [this](int64_t time) { return zone_.to_local(time); });
    return column::of_integers(locals.share());
  }

  shared_array<int64_t> extract(std::span<const int64_t> locals) {
    const kernels::extremes range = kernels::find_extremes(locals);
    const int64_t grain = field_.grain_millis;
    const integer_range grains{floor_divide(range.min, grain), floor_divide(range.max, grain)};
    if (grains.min == grains.max)
      return repeater_.repeat(field_.of(range.min), locals.size());
    if (!is_ordinary(range) || !tabulate(grains, locals.size())) {
      buffer<int64_t> results{locals.size()};
      std::ranges::transform(locals, results.data(), field_.of);
      return results.share();
    }
    buffer<int64_t> results = vectors::count_steps(locals, first_grain_ * grain, grain, 1, 0);
    for (int64_t& result : results)
      result = table_[result];
    return results.share();
  }

  /// Makes `table_` cover these grains, unless they outnumber the rows. It reaches past them, to last a
  /// while.
  bool tabulate(integer_range grains, size_t rows) {
    if (grains.min >= first_grain_ && grains.max < first_grain_ + std::ssize(table_))
      return true;
    const int64_t count = grains.max - grains.min + 1;
    if (static_cast<size_t>(count) > rows)
      return false;
    first_grain_ = grains.min - (count / 8);
    table_.resize(count + (count / 4));
    for (int64_t entry = 0; entry < std::ssize(table_); ++entry)
      table_[entry] = field_.of((first_grain_ + entry) * field_.grain_millis);
    return true;
  }

  const time_field& field_;
  time_zone zone_;
  int64_t first_grain_ = 0;
  std::vector<int64_t> table_;
  repeater repeater_;
};

} // namespace

std::unique_ptr<kernel> make_rounding_kernel(const expression& call) {
  return make_kernel<time_rounding_kernel>(call);
}

std::unique_ptr<kernel> make_extracting_kernel(const expression& call) {
  return make_kernel<extracting_kernel>(call);
}

} // namespace volley
