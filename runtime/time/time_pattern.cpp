#include "runtime/time/time_pattern.hpp"

#include "runtime/base/error.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/text/text_limits.hpp"
#include "runtime/time/calendar.hpp"
#include "runtime/time/iso8601.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace volley {
namespace {

using token = time_pattern::token;
using names = std::span<const std::string_view>;

constexpr std::string_view pattern_letters = "GCYxweEyDMdaKhHkmsSzZ";
constexpr std::array<std::string_view, 12> month_names{"January",   "February", "March",    "April",
                                                       "May",       "June",     "July",     "August",
                                                       "September", "October",  "November", "December"};
constexpr std::array<std::string_view, 7> day_names{"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                    "Friday", "Saturday", "Sunday"};
constexpr std::array<std::string_view, 2> half_day_names{"AM", "PM"};
constexpr std::array<std::string_view, 2> era_names{"BC", "AD"};
constexpr size_t short_name_chars = 3;

bool is_letter(char character) {
  return (character | 0x20) >= 'a' && (character | 0x20) <= 'z';
}

bool is_year(char letter) {
  return letter == 'y' || letter == 'Y' || letter == 'x';
}

/// The names that a token is written with, for the values from 1; none if it is not a name.
names names_of(const token& field) {
  switch (field.letter) {
  case 'M':
    return field.count >= short_name_chars ? names{month_names} : names{};
  case 'E':
    return day_names;
  case 'a':
    return half_day_names;
  case 'G':
    return era_names;
  default:
    return {};
  }
}

bool is_number(const token& field) {
  return field.letter != 0 && field.letter != 'z' && field.letter != 'Z' && names_of(field).empty();
}

struct local_time {
  int64_t days;
  int64_t millis;
  civil_date date;

  int64_t field(char letter) const {
    const int64_t hour = millis / millis_per_hour;
    switch (letter) {
    case 'G':
      return date.year > 0 ? 2 : 1;
    case 'C':
      return std::abs(date.year) / 100;
    case 'Y':
      return date.year > 0 ? date.year : 1 - date.year;
    case 'y':
      return date.year;
    case 'x':
      return iso_year_of(days);
    case 'w':
      return iso_week_of(days);
    case 'e':
    case 'E':
      return weekday_of(days);
    case 'D':
      return day_of_year(days);
    case 'M':
      return date.month;
    case 'd':
      return date.day;
    case 'a':
      return (hour / 12) + 1;
    case 'K':
      return hour % 12;
    case 'h':
      return ((hour + 11) % 12) + 1;
    case 'H':
      return hour;
    case 'k':
      return ((hour + 23) % 24) + 1;
    case 'm':
      return millis / millis_per_minute % 60;
    case 's':
      return millis / millis_per_second % 60;
    default:
      return millis % millis_per_second;
    }
  }
};

char* print_text(char* output, std::string_view text) {
  if (text.size() == 1) {
    *output = text.front();
    return output + 1;
  }
  return std::ranges::copy(text, output).out;
}

char* print_padded(char* output, int64_t number, size_t width) {
  if (number < 0)
    *output++ = '-';
  auto rest = static_cast<uint32_t>(std::abs(number));
  size_t digits = 1;
  for (uint64_t limit = 10; rest >= limit; limit *= 10)
    ++digits;
  digits = std::max(digits, width);
  for (size_t place = digits; place-- > 0; rest /= 10)
    output[place] = static_cast<char>('0' + (rest % 10));
  return output + digits;
}

char* print_zone(char* output, const token& field, int64_t time, const time_zone& zone) {
  if (field.letter == 'z')
    return print_text(output, zone.abbreviation_at(time));
  if (field.count > 2)
    return print_text(output, zone.name());
  char* const end = print_utc_offset(output, zone.offset_at(time));
  return field.count == 2 ? end : std::remove(output, end, ':');
}

char* print_field(char* output, const token& field, int64_t number) {
  if (const names spelled = names_of(field); !spelled.empty())
    return print_text(
        output, spelled[number - 1].substr(0, field.count > short_name_chars ? SIZE_MAX : short_name_chars));
  if (field.letter == 'S') {
    std::fill_n(output, field.count, '0');
    print_padded(output, number, 3);
    return output + field.count;
  }
  return print_padded(output, is_year(field.letter) && field.count == 2 ? floor_modulo(number, 100) : number,
                      field.count);
}

/// Reads a text token by token.
class time_reader {
public:
  time_reader(std::string_view text, const time_zone& zone) : rest_{text}, zone_{zone} {}

  bool read(const token& field, bool number_follows) {
    if (field.letter == 0)
      return take(field.literal);
    if (field.letter == 'z' || field.letter == 'Z')
      return read_zone();
    const auto number = is_number(field) ? read_number(field, number_follows) : read_name(names_of(field));
    return number && store(field.letter, *number);
  }

  std::optional<int64_t> finish() {
    if (before_christ_)
      date_.year = 1 - date_.year;
    if (!rest_.empty() || !is_valid(date_))
      return std::nullopt;
    int64_t days = days_from_civil(date_);
    if (week_) {
      days = days_from_iso_week(date_.year, *week_, weekday_.value_or(1));
      if (iso_year_of(days) != date_.year)
        return std::nullopt;
    } else if (day_of_year_) {
      if (*day_of_year_ > (is_leap_year(date_.year) ? 366 : 365))
        return std::nullopt;
      days = days_from_civil({.year = date_.year}) + *day_of_year_ - 1;
    }
    const int64_t local =
        (days * millis_per_day) + ((hour_ + (afternoon_ && hour_ < 12 ? 12 : 0)) * millis_per_hour) + millis_;
    return offset_ ? local - *offset_ : zone_.to_instant(local);
  }

private:
  bool take(std::string_view expected) {
    const auto same = [](char left, char right) {
      return left == right || (is_letter(left) && (left ^ 0x20) == right);
    };
    if (!std::ranges::equal(rest_.substr(0, expected.size()), expected, same))
      return false;
    rest_.remove_prefix(expected.size());
    return true;
  }

  std::optional<int64_t> read_name(names known) {
    for (size_t index = 0; index < known.size(); ++index)
      if (take(known[index]) || take(known[index].substr(0, short_name_chars)))
        return index + 1;
    return std::nullopt;
  }

  std::optional<int64_t> read_number(const token& field, bool number_follows) {
    constexpr size_t longest_number = 9;
    const bool is_negative = is_year(field.letter) && take("-");
    const bool is_open = is_year(field.letter) || field.letter == 'S';
    const size_t usual_digits = field.letter == 'D' ? 3 : 2;
    const size_t most = std::min(longest_number, !is_open         ? std::max(field.count, usual_digits)
                                                 : number_follows ? field.count
                                                                  : longest_number);
    int64_t number = 0;
    size_t digits = 0;
    for (; digits < std::min(most, rest_.size()) && rest_[digits] >= '0' && rest_[digits] <= '9'; ++digits)
      number = (number * 10) + (rest_[digits] - '0');
    if (digits == 0)
      return std::nullopt;
    rest_.remove_prefix(digits);
    if (field.letter == 'S')
      return number * millis_per_second / power_of_ten(digits);
    if (is_year(field.letter) && field.count == 2 && digits == 2 && !is_negative)
      return number + (number < 50 ? 2000 : 1900);
    return is_negative ? -number : number;
  }

  /// The name or the offset that comes next.
  std::string_view zone_ahead() const {
    constexpr std::string_view name_characters =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/_+-";
    if (rest_.starts_with('+') || rest_.starts_with('-'))
      return rest_.substr(0, rest_.find_first_not_of("0123456789:", 1));
    // A sign may belong to the name, as in Etc/GMT+5, or to what follows it.
    const std::string_view longest = rest_.substr(0, rest_.find_first_not_of(name_characters));
    const std::string_view before_sign = longest.substr(0, longest.find_first_of("+-"));
    return before_sign == longest || time_zone::find(longest) ? longest : before_sign;
  }

  bool read_zone() {
    const std::string_view name = zone_ahead();
    rest_.remove_prefix(name.size());
    offset_ = parse_utc_offset(name);
    // The abbreviations that Joda reads: four zones of the United States, in standard or daylight time.
    if (const size_t zone = name.size() == 3 ? std::string_view{"ECMP"}.find(name[0]) : SIZE_MAX;
        zone < 4 && (name.ends_with("ST") || name.ends_with("DT")))
      offset_ = ((name[1] == 'D' ? -4 : -5) - static_cast<int64_t>(zone)) * millis_per_hour;
    if (offset_)
      return true;
    const auto named = time_zone::find(name);
    zone_ = named.value_or(zone_);
    return named.has_value();
  }

  bool store(char letter, int64_t number) {
    const auto small = static_cast<int>(number);
    switch (letter) {
    case 'G':
      before_christ_ = number == 1;
      return true;
    case 'C':
      return true;
    case 'w':
      week_ = small;
      return number >= 1 && number <= 53;
    case 'e':
    case 'E':
      weekday_ = small;
      return number >= 1 && number <= 7;
    case 'D':
      day_of_year_ = small;
      return number >= 1;
    case 'M':
      date_.month = small;
      return true;
    case 'd':
      date_.day = small;
      return true;
    case 'a':
      afternoon_ = number == 2;
      return true;
    case 'K':
      hour_ = number;
      return number <= 11;
    case 'h':
      hour_ = number % 12;
      return number >= 1 && number <= 12;
    case 'H':
      hour_ = number;
      return number <= 23;
    case 'k':
      hour_ = number % 24;
      return number >= 1 && number <= 24;
    case 'm':
      millis_ += number * millis_per_minute;
      return number <= 59;
    case 's':
      millis_ += number * millis_per_second;
      return number <= 59;
    case 'S':
      millis_ += number;
      return true;
    default:
      date_.year = number;
      return true;
    }
  }

  std::string_view rest_;
  time_zone zone_;
  civil_date date_;
  std::optional<int> week_;
  std::optional<int> weekday_;
  std::optional<int> day_of_year_;
  std::optional<int64_t> offset_;
  int64_t hour_ = 0;
  int64_t millis_ = 0; ///< Within the hour.
  bool afternoon_ = false;
  bool before_christ_ = false;
};

} // namespace

time_pattern::time_pattern(std::string_view pattern) : most_chars_{max_time_chars + pattern.size()} {
  constexpr size_t longest_field = 64;
  check_pattern_size(pattern);
  bool is_quoted = false;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const char character = pattern[at];
    const bool is_doubled_quote = pattern.substr(at).starts_with("''");
    if (character == '\'' && !is_doubled_quote) {
      is_quoted = !is_quoted;
      continue;
    }
    at += is_doubled_quote ? 1 : 0;
    const char letter = !is_quoted && is_letter(character) ? character : '\0';
    if (letter != 0 && pattern_letters.find(letter) == std::string_view::npos)
      throw query_error{error_category::invalid_input, "[{}] means nothing in the time pattern [{}].", letter,
                        pattern}
          .hint("Use the letters {}, and put other text in single quotes.", pattern_letters);
    if (tokens_.empty() || tokens_.back().letter != letter) {
      tokens_.push_back({.letter = letter});
      most_chars_ += longest_field;
    }
    ++tokens_.back().count;
    tokens_.back().literal += character;
  }
  fixed_time_layout fixed;
  const auto fits = [&](const token& field) {
    return field.letter == 0 ? fixed.add_literal(field.literal) : fixed.add_field(field.letter, field.count);
  };
  if (std::ranges::all_of(tokens_, fits))
    fixed_ = std::move(fixed);
}

char* time_pattern::print(char* output, int64_t time, const time_zone& zone) const {
  if (tokens_.empty())
    return print_iso_time(output, time, zone);
  const int64_t millis = zone.to_local(time);
  if (char* const end = fixed_ ? fixed_->print(output, millis) : nullptr)
    return end;
  const local_time local{day_of(millis), floor_modulo(millis, millis_per_day),
                         civil_from_days(day_of(millis))};
  for (const token& field : tokens_) {
    if (field.letter == 0)
      output = print_text(output, field.literal);
    else if (field.letter == 'z' || field.letter == 'Z')
      output = print_zone(output, field, time, zone);
    else
      output = print_field(output, field, local.field(field.letter));
  }
  return output;
}

std::optional<int64_t> time_pattern::parse(std::string_view text, const time_zone& zone) const {
  if (tokens_.empty())
    return parse_iso_time(text, zone);
  if (const auto local = fixed_ ? fixed_->parse(text) : std::nullopt)
    return zone.to_instant(*local);
  time_reader reader{text, zone};
  for (size_t index = 0; index < tokens_.size(); ++index)
    if (!reader.read(tokens_[index], index + 1 < tokens_.size() && is_number(tokens_[index + 1])))
      return std::nullopt;
  return reader.finish();
}

} // namespace volley
