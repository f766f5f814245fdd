#pragma once

#include "runtime/base/time_interval.hpp"
#include "runtime/time/time_zone.hpp"

/// Times and intervals to and from ISO 8601 text. Times are epoch milliseconds.
namespace volley {

/// A date, then perhaps `T` or a space and a time, then perhaps an offset, which wins over `zone`. Later
/// fields may be left out, so a bare number such as `2020` is a year. Digits past milliseconds are dropped.
std::optional<int64_t> parse_iso_time(std::string_view text, const time_zone& zone = {});

/// `03:04`, `03:04:05` or `03:04:05.678` as milliseconds since midnight.
std::optional<int64_t> parse_time_of_day(std::string_view text);

/// `start/end`, `start/period` or `period/end`. Anything else is a `query_error`.
time_interval parse_interval(std::string_view text, const time_zone& zone = {});

/// The room that each `print_` function below needs. They return the end of what they wrote.
inline constexpr size_t max_time_chars = 40;

/// `2000-01-02T03:04:05.000Z`, or in another zone `2000-01-01T19:04:05.000-08:00`.
char* print_iso_time(char* output, int64_t time, const time_zone& zone = {});
/// `2000-01-02 03:04:05`.
char* print_sql_time(char* output, int64_t time, const time_zone& zone = {});
/// `2000-01-02`.
char* print_date(char* output, int64_t time, const time_zone& zone = {});
/// `03:04:05.000`.
char* print_time_of_day(char* output, int64_t millis_since_midnight);

std::string iso_time_string(int64_t time, const time_zone& zone = {});

/// `start/end` in UTC. An open end is spelled as Druid spells the ends of time, and reads back as open.
std::string interval_string(const time_interval& interval);

} // namespace volley
