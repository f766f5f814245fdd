#pragma once

#include "runtime/base/time_interval.hpp"
#include "runtime/time/time_zone.hpp"

namespace volley {

/// An ISO 8601 period. Months, weeks and days follow the calendar and daylight saving; the rest is exact.
struct period {
  int64_t months = 0;
  int64_t weeks = 0;
  int64_t days = 0;
  int64_t millis = 0;

  /// Such as `P1Y`, `P2W`, `P1DT12H` or `PT0.5S`.
  static std::optional<period> parse(std::string_view text);
  /// Like `parse`, but bad text is a `query_error`.
  static period of(std::string_view text);

  /// Its length, if that is the same wherever it starts in `zone`.
  std::optional<int64_t> fixed_millis(const time_zone& zone) const;

  bool operator==(const period&) const = default;
};

/// `time` plus `count` periods. A day past the end of its month becomes the last. Overflow is a
/// `query_error`.
int64_t shift_time(int64_t time, const period& step, int64_t count, const time_zone& zone = {});

/// How many whole periods lie from `start` to `end`, cut toward zero. The period is positive.
int64_t periods_between(int64_t start, int64_t end, const period& step, const time_zone& zone = {});

/// Time cut into periods, one of which starts at the origin. With no origin they start at the local midnight
/// of 1970-01-01, except that single weeks start on Mondays.
class time_buckets {
public:
  /// A period that is not positive is a `query_error`.
  explicit time_buckets(period length, time_zone zone = {}, std::optional<int64_t> origin = {});

  /// It takes some tens of nanoseconds: keep the answer for as long as it contains the next time.
  time_interval bucket_of(int64_t time) const;

  int64_t floor(int64_t time) const { return bucket_of(time).start; }
  /// A time on a boundary stays.
  int64_t ceil(int64_t time) const;

  /// The length of every bucket, if they are all alike.
  std::optional<int64_t> fixed_millis() const { return follows_clock_ ? std::nullopt : fixed_millis_; }
  int64_t origin() const { return origin_; }

private:
  period length_;
  time_zone zone_;
  int64_t origin_ = 0;
  std::optional<int64_t> fixed_millis_;
  bool follows_clock_ = false; ///< Single hours start on the local hour, even after a shift of half an hour.
};

} // namespace volley
