#pragma once

#include <cstdint>

/// The proleptic Gregorian calendar, with no zones. Days count from 1970-01-01.
namespace volley {

inline constexpr int64_t millis_per_second = 1000;
inline constexpr int64_t millis_per_minute = 60 * millis_per_second;
inline constexpr int64_t millis_per_hour = 60 * millis_per_minute;
inline constexpr int64_t millis_per_day = 24 * millis_per_hour;

/// Every time of a year up to this, or down to its negative, fits in 64 bits of milliseconds.
inline constexpr int64_t max_year = 292'000'000;

/// Rounds down. `divisor` is positive.
constexpr int64_t floor_divide(int64_t number, int64_t divisor) {
  return (number / divisor) - (number % divisor < 0 ? 1 : 0);
}

constexpr int64_t floor_modulo(int64_t number, int64_t divisor) {
  return (number % divisor) + (number % divisor < 0 ? divisor : 0);
}

constexpr int64_t day_of(int64_t millis) {
  return floor_divide(millis, millis_per_day);
}

struct civil_date {
  int64_t year = 1970;
  int month = 1;
  int day = 1;
};

constexpr bool is_leap_year(int64_t year) {
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

constexpr int days_in_month(int64_t year, int month) {
  if (month == 2)
    return is_leap_year(year) ? 29 : 28;
  return 30 + ((month + (month / 8)) % 2);
}

constexpr bool is_valid(const civil_date& date) {
  return date.year >= -max_year && date.year <= max_year && date.month >= 1 && date.month <= 12 &&
         date.day >= 1 && date.day <= days_in_month(date.year, date.month);
}

/// The conversions count from a 1 March long ago, so that leap days come last and no number is negative.
namespace march_epoch {
inline constexpr int64_t days_per_400_years = 146'097;
inline constexpr int64_t cycles = 1'000'000;
inline constexpr int64_t years = cycles * 400;
inline constexpr int64_t days = (cycles * days_per_400_years) + 719'468;
} // namespace march_epoch

constexpr int64_t days_from_civil(const civil_date& date) {
  const bool before_march = date.month <= 2;
  const uint64_t year = date.year + march_epoch::years - (before_march ? 1 : 0);
  const uint32_t month = date.month + (before_march ? 9 : -3);
  const uint64_t days = (year * 365) + (year / 4) - (year / 100) + (year / 400) + (((153 * month) + 2) / 5);
  return static_cast<int64_t>(days) + date.day - 1 - march_epoch::days;
}

constexpr civil_date civil_from_days(int64_t days) {
  constexpr uint32_t days_per_4_years = 1461;
  const uint64_t quarter_days = (4 * static_cast<uint64_t>(days + march_epoch::days)) + 3;
  const uint64_t century = quarter_days / march_epoch::days_per_400_years;
  const uint32_t within_century = static_cast<uint32_t>(quarter_days % march_epoch::days_per_400_years) | 3;
  const uint32_t day_of_year = within_century % days_per_4_years / 4;
  const uint32_t month = ((5 * day_of_year) + 2) / 153;
  const bool before_march = month >= 10;
  const auto year = static_cast<int64_t>((100 * century) + (within_century / days_per_4_years));
  return {.year = year - march_epoch::years + (before_march ? 1 : 0),
          .month = static_cast<int>(month) + (before_march ? -9 : 3),
          .day = static_cast<int>(day_of_year - (((153 * month) + 2) / 5) + 1)};
}

/// Monday is 1 and Sunday 7.
constexpr int weekday_of(int64_t days) {
  return static_cast<int>(floor_modulo(days + 3, 7)) + 1;
}

/// From 1.
constexpr int day_of_year(int64_t days) {
  return static_cast<int>(days - days_from_civil({.year = civil_from_days(days).year})) + 1;
}

/// A week belongs to the year that holds its Thursday.
constexpr int64_t thursday_of_week(int64_t days) {
  return days + 4 - weekday_of(days);
}

constexpr int iso_week_of(int64_t days) {
  return ((day_of_year(thursday_of_week(days)) - 1) / 7) + 1;
}

constexpr int64_t iso_year_of(int64_t days) {
  return civil_from_days(thursday_of_week(days)).year;
}

constexpr int64_t days_from_iso_week(int64_t year, int week, int weekday) {
  return thursday_of_week(days_from_civil({.year = year, .day = 4})) + (int64_t{7} * (week - 1)) + weekday -
         4;
}

} // namespace volley
