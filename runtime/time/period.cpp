#include "runtime/time/period.hpp"

#include "runtime/base/error.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/text/text_limits.hpp"
#include "runtime/time/calendar.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace volley {
namespace {

/// Holds any product of a count and a period, so that only the final time needs a check.
using wide = __int128;

struct period_unit {
  bool after_t;
  char letter;
  int64_t period::* field;
  int64_t factor;
};

constexpr std::array<period_unit, 7> period_units{{{false, 'Y', &period::months, 12},
                                                   {false, 'M', &period::months, 1},
                                                   {false, 'W', &period::weeks, 1},
                                                   {false, 'D', &period::days, 1},
                                                   {true, 'H', &period::millis, millis_per_hour},
                                                   {true, 'M', &period::millis, millis_per_minute},
                                                   {true, 'S', &period::millis, 1}}};

int64_t narrow(wide time) {
  if (time < INT64_MIN || time > INT64_MAX)
    throw query_error{error_category::invalid_input, "A time is out of range."};
  return static_cast<int64_t>(time);
}

int64_t add_months(int64_t local, wide months) {
  civil_date date = civil_from_days(day_of(local));
  const int64_t month = narrow((wide{date.year} * 12) + date.month - 1 + months);
  date.year = std::clamp(floor_divide(month, 12), -march_epoch::years + 1, march_epoch::years);
  date.month = static_cast<int>(floor_modulo(month, 12)) + 1;
  date.day = std::min(date.day, days_in_month(date.year, date.month));
  return narrow((wide{days_from_civil(date)} * millis_per_day) + floor_modulo(local, millis_per_day));
}

int64_t whole_days(const period& step) {
  return (7 * step.weeks) + step.days;
}

/// The last count of periods from `origin` that does not pass `time`, with the bucket that it starts.
std::pair<int64_t, time_interval> locate(int64_t time, int64_t origin, const period& step,
                                         const time_zone& zone) {
  constexpr double days_per_month = 365.2425 / 12;
  const double days =
      (static_cast<double>(step.months) * days_per_month) + static_cast<double>(whole_days(step));
  const double average_millis = (days * millis_per_day) + static_cast<double>(step.millis);
  auto count =
      static_cast<int64_t>((static_cast<double>(time) - static_cast<double>(origin)) / average_millis);
  time_interval bucket{shift_time(origin, step, count, zone), shift_time(origin, step, count + 1, zone)};
  while (time < bucket.start)
    bucket = {shift_time(origin, step, --count, zone), bucket.start};
  while (time >= bucket.end)
    bucket = {bucket.end, shift_time(origin, step, ++count + 1, zone)};
  return {count, bucket};
}

} // namespace

std::optional<period> period::parse(std::string_view text) {
  constexpr int64_t largest_count = 1'000'000'000'000;
  const auto upper = [](char letter) { return std::toupper(static_cast<unsigned char>(letter)); };
  if (text.size() < 3 || upper(text.front()) != 'P' || upper(text.back()) == 'T')
    return std::nullopt;
  text.remove_prefix(1);
  period parsed;
  bool after_t = false;
  for (const period_unit& unit : period_units) {
    if (unit.after_t && !after_t && !text.empty() && upper(text.front()) == 'T') {
      after_t = true;
      text.remove_prefix(1);
    }
    const size_t letter = text.find_first_not_of("0123456789-.");
    if (unit.after_t != after_t || letter == std::string_view::npos || upper(text[letter]) != unit.letter)
      continue;
    const std::string_view digits = text.substr(0, letter);
    const auto count = unit.letter == 'S' ? parse_decimal(digits, 3) : parse_integer(digits);
    if (!count || *count > largest_count || *count < -largest_count)
      return std::nullopt;
    parsed.*unit.field += *count * unit.factor;
    text.remove_prefix(letter + 1);
  }
  return text.empty() ? std::optional{parsed} : std::nullopt;
}

period period::of(std::string_view text) {
  if (const auto parsed = parse(text))
    return *parsed;
  throw query_error{error_category::invalid_input, "[{}] is not an ISO 8601 period.", quotable_part(text)}
      .hint("Write it like PT5M, PT1H, P1D, P1W, P3M or P1Y.");
}

std::optional<int64_t> period::fixed_millis(const time_zone& zone) const {
  if (months != 0 || (whole_days(*this) != 0 && !zone.is_fixed()))
    return std::nullopt;
  return narrow((wide{whole_days(*this)} * millis_per_day) + millis);
}

int64_t shift_time(int64_t time, const period& step, int64_t count, const time_zone& zone) {
  if (count != 0 && (step.months != 0 || whole_days(step) != 0)) {
    int64_t local = zone.to_local(time);
    if (step.months != 0)
      local = add_months(local, wide{step.months} * count);
    time = zone.to_instant(narrow(local + (wide{narrow(wide{whole_days(step)} * count)} * millis_per_day)));
  }
  return narrow(time + (wide{step.millis} * count));
}

int64_t periods_between(int64_t start, int64_t end, const period& step, const time_zone& zone) {
  if (const auto length = step.fixed_millis(zone))
    return narrow(wide{end} - start) / *length;
  return end >= start ? locate(end, start, step, zone).first : -locate(start, end, step, zone).first;
}

time_buckets::time_buckets(period length, time_zone zone, std::optional<int64_t> origin)
    : length_{length}, zone_{zone}, fixed_millis_{length.fixed_millis(zone)} {
  if (length == period{} || std::min({length.months, length.weeks, length.days, length.millis}) < 0)
    throw query_error{error_category::invalid_input, "The period of a time bucket must be positive."};
  constexpr int64_t first_monday = 4 * millis_per_day;
  origin_ = origin.value_or(zone.to_instant(length == period{.weeks = 1} ? first_monday : 0));
  follows_clock_ = !origin && !zone.is_fixed() && length == period{.millis = millis_per_hour};
}

time_interval time_buckets::bucket_of(int64_t time) const {
  if (!fixed_millis_)
    return locate(time, origin_, length_, zone_).second;
  const int64_t phase = follows_clock_ ? -zone_.offset_at(time) : origin_;
  const int64_t length = *fixed_millis_;
  const int64_t excess = floor_modulo(time, length) - floor_modulo(phase, length);
  const int64_t start = narrow(wide{time} - (excess < 0 ? excess + length : excess));
  return {start, static_cast<int64_t>(std::min<wide>(wide{start} + length, INT64_MAX))};
}

int64_t time_buckets::ceil(int64_t time) const {
  const time_interval bucket = bucket_of(time);
  return bucket.start == time ? time : bucket.end;
}

} // namespace volley
