#include "runtime/time/iso8601.hpp"

#include "runtime/base/error.hpp"
#include "runtime/time/calendar.hpp"
#include "runtime/time/period.hpp"

#include <array>
#include <charconv>
#include <cstring>

namespace volley {
namespace {

constexpr int64_t druid_start_of_time = INT64_MIN / 2;
constexpr int64_t druid_end_of_time = INT64_MAX / 2;

bool is_digit(char character) {
  return character >= '0' && character <= '9';
}

/// Reads the fields of a time from left to right.
class iso_reader {
public:
  explicit iso_reader(std::string_view text) : rest_{text} {}

  std::string_view rest() const { return rest_; }
  bool at_digit() const { return !rest_.empty() && is_digit(rest_.front()); }

  bool take(char expected) {
    const bool found = rest_.starts_with(expected);
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  std::optional<int64_t> days() {
    constexpr int longest_year = 9;
    const bool negative = take('-');
    if (!negative)
      take('+');
    const int64_t year = number(longest_year);
    if (year < 0 || year > max_year)
      return std::nullopt;
    civil_date date{.year = negative ? -year : year};
    if (take('-')) {
      if (take('W'))
        return week_date(date.year);
      if (rest_.size() >= 3 && is_digit(rest_[1]) && is_digit(rest_[2]))
        return ordinal_date(date.year);
      date.month = number(2);
      if (take('-'))
        date.day = number(2);
    }
    return is_valid(date) ? std::optional{days_from_civil(date)} : std::nullopt;
  }

  std::optional<int64_t> time_of_day() {
    int64_t total = 0;
    for (const int64_t unit : {millis_per_hour, millis_per_minute, millis_per_second}) {
      const int count = number(2);
      if (count < 0 || count >= (unit == millis_per_hour ? 24 : 60))
        return std::nullopt;
      total += count * unit;
      if (take('.') || take(','))
        return at_digit() ? std::optional{total + fraction_of(unit)} : std::nullopt;
      if (unit == millis_per_second || !take(':'))
        break;
    }
    return total;
  }

private:
  /// -1 if there is no digit.
  int number(int most_digits) {
    if (!at_digit())
      return -1;
    int total = 0;
    for (; most_digits > 0 && at_digit(); --most_digits, rest_.remove_prefix(1))
      total = (total * 10) + (rest_.front() - '0');
    return total;
  }

  int64_t fraction_of(int64_t unit) {
    constexpr int64_t billion = 1'000'000'000;
    int64_t billionths = 0;
    for (int64_t place = billion / 10; at_digit(); place /= 10)
      billionths += number(1) * place;
    return billionths * unit / billion;
  }

  std::optional<int64_t> week_date(int64_t year) {
    const int week = number(2);
    const int weekday = take('-') ? number(1) : 1;
    const int64_t day = days_from_iso_week(year, week, weekday);
    return weekday >= 1 && weekday <= 7 && iso_year_of(day) == year ? std::optional{day} : std::nullopt;
  }

  std::optional<int64_t> ordinal_date(int64_t year) {
    const int64_t day = days_from_civil({.year = year}) + number(3) - 1;
    return civil_from_days(day).year == year ? std::optional{day} : std::nullopt;
  }

  std::string_view rest_;
};

std::optional<int64_t> parse_any_form(std::string_view text, const time_zone& zone) {
  iso_reader reader{text};
  const auto days = reader.days();
  if (!days)
    return std::nullopt;
  int64_t local = *days * millis_per_day;
  if ((reader.take('T') || reader.take(' ') || reader.take('t')) && reader.at_digit()) {
    const auto time = reader.time_of_day();
    if (!time)
      return std::nullopt;
    local += *time;
  }
  if (reader.rest().empty())
    return zone.to_instant(local);
  reader.take(' ');
  const auto offset = parse_utc_offset(reader.rest());
  return offset ? std::optional{local - *offset} : std::nullopt;
}

/// Eight characters such as `03:04:05`, as the three numbers, if they have that shape.
struct digit_pairs {
  digit_pairs(const char* text, char separator) {
    constexpr uint64_t digit_bytes = 0xFFFF00FFFF00FFFF;
    constexpr uint64_t every_byte = 0x0101010101010101;
    uint64_t word = 0;
    std::memcpy(&word, text, sizeof word);
    word ^= (every_byte * '0' & digit_bytes) | (every_byte * separator & ~digit_bytes);
    const uint64_t above_nine = (word | (word + (every_byte * 6))) & (every_byte * 0xF0);
    valid = (above_nine | (word & ~digit_bytes)) == 0;
    word = (word * 10) + (word >> 8);
    first = static_cast<uint8_t>(word);
    second = static_cast<uint8_t>(word >> 24);
    third = static_cast<uint8_t>(word >> 48);
  }

  bool valid;
  int first;
  int second;
  int third;
};

char* print_two_digits(char* output, uint32_t number) {
  output[0] = static_cast<char>('0' + (number / 10));
  output[1] = static_cast<char>('0' + (number % 10));
  return output + 2;
}

char* print_day(char* output, int64_t days) {
  const civil_date date = civil_from_days(days);
  if (date.year < 0)
    *output++ = '-';
  const auto year = static_cast<uint32_t>(std::abs(date.year));
  if (year <= 9999)
    output = print_two_digits(print_two_digits(output, year / 100), year % 100);
  else
    output = std::to_chars(output, output + 10, year).ptr;
  *output++ = '-';
  output = print_two_digits(output, date.month);
  *output++ = '-';
  return print_two_digits(output, date.day);
}

char* print_local_time(char* output, int64_t local, char separator) {
  output = print_day(output, day_of(local));
  *output++ = separator;
  return print_time_of_day(output, floor_modulo(local, millis_per_day));
}

std::optional<time_interval> parse_ends(std::string_view left, std::string_view right,
                                        const time_zone& zone) {
  auto start = parse_iso_time(left, zone);
  auto end = parse_iso_time(right, zone);
  if (const auto length = period::parse(right); length && start)
    end = shift_time(*start, *length, 1, zone);
  if (const auto length = period::parse(left); length && end)
    start = shift_time(*end, *length, -1, zone);
  if (!start || !end)
    return std::nullopt;
  return time_interval{.start = *start <= druid_start_of_time ? INT64_MIN : *start,
                       .end = *end >= druid_end_of_time ? INT64_MAX : *end};
}

} // namespace

std::optional<int64_t> parse_iso_time(std::string_view text, const time_zone& zone) {
  // Nearly all data is `2000-01-02T03:04:05`, perhaps with a fraction, perhaps with `Z`.
  constexpr size_t seconds_end = 19;
  if (text.size() < seconds_end)
    return parse_any_form(text, zone);
  const digit_pairs day{text.data() + 2, '-'};
  const digit_pairs time{text.data() + 11, ':'};
  const civil_date date{.year = ((text[0] - '0') * 1000) + ((text[1] - '0') * 100) + day.first,
                        .month = day.second,
                        .day = day.third};
  if (!day.valid || !time.valid || !is_digit(text[0]) || !is_digit(text[1]) ||
      (text[10] != 'T' && text[10] != ' ') || !is_valid(date) || time.first > 23 || time.second > 59 ||
      time.third > 59)
    return parse_any_form(text, zone);
  int64_t local = (days_from_civil(date) * millis_per_day) + (time.first * millis_per_hour) +
                  (time.second * millis_per_minute) + (time.third * millis_per_second);
  std::string_view rest = text.substr(seconds_end);
  if (rest.size() >= 2 && rest[0] == '.' && is_digit(rest[1])) {
    rest.remove_prefix(1);
    for (int place = 100; !rest.empty() && is_digit(rest[0]); place /= 10, rest.remove_prefix(1))
      local += int64_t{rest[0] - '0'} * place;
  }
  if (rest.empty())
    return zone.to_instant(local);
  return rest == "Z" ? local : parse_any_form(text, zone);
}

std::optional<int64_t> parse_time_of_day(std::string_view text) {
  iso_reader reader{text};
  const auto time = reader.time_of_day();
  return reader.rest().empty() ? time : std::nullopt;
}

time_interval parse_interval(std::string_view text, const time_zone& zone) {
  const size_t slash = text.find('/');
  const auto interval = slash == std::string_view::npos
                            ? std::nullopt
                            : parse_ends(text.substr(0, slash), text.substr(slash + 1), zone);
  if (!interval)
    throw query_error{error_category::invalid_input, "[{}] is not an ISO 8601 interval.", text}.hint(
        "Write it like 2000-01-01/2000-02-01 or 2000-01-01/P1M.");
  if (interval->end < interval->start)
    throw query_error{error_category::invalid_input, "Interval [{}] ends before it starts.", text};
  return *interval;
}

char* print_iso_time(char* output, int64_t time, const time_zone& zone) {
  const int64_t local = zone.to_local(time);
  output = print_local_time(output, local, 'T');
  if (local != time)
    return print_utc_offset(output, local - time);
  *output++ = 'Z';
  return output;
}

char* print_sql_time(char* output, int64_t time, const time_zone& zone) {
  return print_local_time(output, zone.to_local(time), ' ') - std::strlen(".000");
}

char* print_date(char* output, int64_t time, const time_zone& zone) {
  return print_day(output, day_of(zone.to_local(time)));
}

char* print_time_of_day(char* output, int64_t millis_since_midnight) {
  const auto millis = static_cast<uint32_t>(floor_modulo(millis_since_midnight, millis_per_day));
  const uint32_t seconds = millis / 1000;
  print_two_digits(output, seconds / 3600);
  output[2] = ':';
  print_two_digits(output + 3, seconds / 60 % 60);
  output[5] = ':';
  print_two_digits(output + 6, seconds % 60);
  output[8] = '.';
  output[9] = static_cast<char>('0' + (millis % 1000 / 100));
  return print_two_digits(output + 10, millis % 100);
}

std::string iso_time_string(int64_t time, const time_zone& zone) {
  std::array<char, max_time_chars> text;
  return {text.data(), print_iso_time(text.data(), time, zone)};
}

std::string interval_string(const time_interval& interval) {
  return iso_time_string(std::max(interval.start, druid_start_of_time)) + "/" +
         iso_time_string(std::min(interval.end, druid_end_of_time));
}

} // namespace volley
