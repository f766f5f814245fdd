#include "runtime/time/fixed_time_layout.hpp"

#include "runtime/time/calendar.hpp"

#include <algorithm>

namespace volley {

bool fixed_time_layout::add_field(char letter, size_t count) {
  const size_t field = letters.find(letter);
  if (field == std::string_view::npos || count != widths[field] || places_[field])
    return false;
  places_[field] = form_.size();
  form_.append(count, '0');
  spans_.append(count, 9);
  return true;
}

bool fixed_time_layout::add_literal(std::string_view text) {
  form_ += text;
  spans_.append(text.size(), 0);
  return text.find_first_of("0123456789") == std::string_view::npos; // A year would run on into a digit.
}

template <size_t Field>
void fixed_time_layout::print_field(char* output, int64_t number) const {
  if (!places_[Field])
    return;
  char* const digits = output + *places_[Field];
  auto rest = static_cast<uint32_t>(number);
  for (size_t place = widths[Field]; place-- > 0; rest /= 10)
    digits[place] = static_cast<char>('0' + (rest % 10));
}

char* fixed_time_layout::print(char* output, int64_t local) const {
  const civil_date date = civil_from_days(day_of(local));
  if (date.year < 0 || date.year > 9999)
    return nullptr;
  const int64_t millis = floor_modulo(local, millis_per_day);
  char* const end = std::ranges::copy(form_, output).out;
  print_field<0>(output, date.year);
  print_field<1>(output, date.month);
  print_field<2>(output, date.day);
  print_field<3>(output, millis / millis_per_hour);
  print_field<4>(output, millis / millis_per_minute % 60);
  print_field<5>(output, millis / millis_per_second % 60);
  print_field<6>(output, millis % millis_per_second);
  return end;
}

template <size_t Field>
int fixed_time_layout::read_field(std::string_view text, int if_absent) const {
  if (!places_[Field])
    return if_absent;
  int number = 0;
  for (size_t place = 0; place < widths[Field]; ++place)
    number = (number * 10) + (text[*places_[Field] + place] - '0');
  return number;
}

std::optional<int64_t> fixed_time_layout::parse(std::string_view text) const {
  if (text.size() != form_.size())
    return std::nullopt;
  size_t misfits = 0;
  for (size_t at = 0; at < text.size(); ++at)
    misfits += static_cast<uint8_t>(text[at] - form_[at]) > static_cast<uint8_t>(spans_[at]) ? 1 : 0;
  if (misfits > 0)
    return std::nullopt;
  const civil_date date{read_field<0>(text, 1970), read_field<1>(text, 1), read_field<2>(text, 1)};
  const int hour = read_field<3>(text, 0);
  const int minute = read_field<4>(text, 0);
  const int second = read_field<5>(text, 0);
  if (!is_valid(date) || hour > 23 || minute > 59 || second > 59)
    return std::nullopt;
  return (days_from_civil(date) * millis_per_day) + (hour * millis_per_hour) + (minute * millis_per_minute) +
         (second * millis_per_second) + read_field<6>(text, 0);
}

} // namespace volley
