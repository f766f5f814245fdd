#include "runtime/formats/local_notation.hpp"

#include "runtime/base/error.hpp"
#include "runtime/text/unicode.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <array>

namespace volley {
namespace {

constexpr std::string_view digits = "0123456789";

constexpr std::array<std::string_view, 3> decimal_mark_names{"", ".", ","};
constexpr std::array<std::string_view, 3> date_order_names{"", "dmy", "mdy"};

uint8_t position_among(const std::array<std::string_view, 3>& names, std::string_view name,
                       std::string_view subject) {
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end())
    throw query_error{error_category::invalid_input,
                      "The {} must be [{}] or [{}], not [{}].",
                      subject,
                      names[1],
                      names[2],
                      name};
  return static_cast<uint8_t>(found - names.begin());
}

bool take(std::string_view& text, std::string_view start) {
  const bool found = text.starts_with(start);
  text.remove_prefix(found ? start.size() : 0);
  return found;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view taken{
      text.begin(), std::ranges::find_if(text, [](char each) { return each < '0' || each > '9'; })};
  text.remove_prefix(taken.size());
  return taken;
}

/// A plain space is left out, since it also parts the digits of telephone numbers.
bool take_group_mark(std::string_view& text, decimal_mark mark) {
  return take(text, mark == decimal_mark::comma ? "." : ",") || take(text, "\u00A0") ||
         take(text, "\u202F") || take(text, "\u2019") || take(text, "'");
}

/// Accountants write `(1.50)` or `1.50-`. Without a fraction, those are as likely something else.
bool take_minus(std::string_view& text, decimal_mark mark) {
  if (take(text, "-") || take(text, "\u2212"))
    return true;
  const bool has_fraction = text.find(mark == decimal_mark::comma ? ',' : '.') != std::string_view::npos;
  if (!has_fraction || !(text.ends_with('-') || (text.ends_with(')') && take(text, "("))))
    return false;
  text.remove_suffix(1);
  return true;
}

/// An English name, whole or by its first three letters, as the month's number.
std::string_view take_month_name(std::string_view& text) {
  static constexpr auto names =
      std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July",
                                       "August", "September", "October", "November", "December"});
  constexpr std::string_view numbers = "010203040506070809101112";
  const std::string_view word{text.begin(), std::ranges::find_if_not(text, [](unsigned char letter) {
                                return (letter | 0x20U) >= 'a' && (letter | 0x20U) <= 'z';
                              })};
  for (size_t month = 0; !word.empty() && month < names.size(); ++month) {
    if (equals_in_any_case(word, names[month]) || equals_in_any_case(word, names[month].substr(0, 3))) {
      text.remove_prefix(word.size());
      return numbers.substr(2 * month, 2);
    }
  }
  return {};
}

struct date_fields {
  std::string_view year;
  std::string_view month;
  std::string_view day;
};

/// Fields that are missing or cannot be told apart are left empty.
date_fields take_date(std::string_view& text, date_order order) {
  if (const std::string_view month = take_month_name(text); !month.empty()) {
    const std::string_view day = take(text, " ") ? take_digits(text) : "";
    take(text, ",");
    return {take(text, " ") ? take_digits(text) : "", month, day};
  }
  const std::string_view first = take_digits(text);
  const std::string_view separator = text.substr(0, 1);
  if (separator != "/" && separator != "." && separator != "-" && separator != " ")
    return {};
  take(text, separator);
  const std::string_view named_month = take_month_name(text);
  const std::string_view second = named_month.empty() && separator != " " ? take_digits(text) : named_month;
  const std::string_view third = take(text, separator) ? take_digits(text) : "";
  if (first.size() > 2) // With points it is more often a version.
    return separator == "." ? date_fields{} : date_fields{first, second, third};
  if (!named_month.empty() || separator == "." || order == date_order::day_first)
    return {third, second, first};
  return order == date_order::month_first ? date_fields{third, first, second} : date_fields{};
}

/// From what follows a date and a space.
bool append_iso_clock(iso_spelling& output, std::string_view text) {
  constexpr int half_day_hours = 12;
  const std::string_view hour_digits = take_digits(text);
  if (hour_digits.empty() || hour_digits.size() > 2 || !text.starts_with(':'))
    return false;
  int hour = (hour_digits.size() == 2 ? 10 * (hour_digits.front() - '0') : 0) + (hour_digits.back() - '0');
  const std::string_view half = text.substr(std::max<size_t>(text.size(), 2) - 2);
  if (const bool is_late = equals_in_any_case(half, "PM"); is_late || equals_in_any_case(half, "AM")) {
    if (hour == 0 || hour > half_day_hours)
      return false;
    hour = (hour % half_day_hours) + (is_late ? half_day_hours : 0);
    text = text.substr(0, text.find_last_of(digits) + 1);
  }
  output.append_pair('T', fmt::format_int{hour}.c_str());
  output.append(text);
  return output.text().size() < iso_spelling::max_bytes;
}

} // namespace

decimal_mark decimal_mark_named(std::string_view name) {
  return decimal_mark{position_among(decimal_mark_names, name, "decimal mark")};
}

std::string_view name_of(decimal_mark mark) {
  return decimal_mark_names[static_cast<size_t>(mark)];
}

date_order date_order_named(std::string_view name) {
  return date_order{position_among(date_order_names, name, "date order")};
}

std::string_view name_of(date_order order) {
  return date_order_names[static_cast<size_t>(order)];
}

bool equals_in_any_case(std::string_view text, std::string_view word) {
  return text.size() == word.size() && ::strncasecmp(text.data(), word.data(), word.size()) == 0;
}

bool is_missing_mark(std::string_view text) {
  static constexpr auto marks = std::to_array<std::string_view>({"NA", "n/a", "#N/A", "NULL", "\\N"});
  return std::ranges::any_of(marks, [text](std::string_view mark) { return equals_in_any_case(text, mark); });
}

std::optional<std::string> without_full_width(std::string_view text) {
  constexpr std::string_view first_wide = "！";
  constexpr std::string_view last_wide = "～";
  std::string narrow;
  for (size_t start = 0; start < text.size();) {
    const std::string_view character = character_at(text, start);
    start += character.size();
    if (character.size() != first_wide.size() || character < first_wide || character > last_wide) {
      narrow += character;
      continue;
    }
    // The forms lie in ASCII's order, and each continuation byte holds six bits.
    narrow += static_cast<char>('!' + (64 * (character[1] - first_wide[1])) + (character[2] - first_wide[2]));
  }
  return narrow.size() < text.size() ? std::optional{narrow} : std::nullopt;
}

std::optional<std::string> as_plain_number(std::string_view text, decimal_mark mark) {
  constexpr size_t group_digits = 3;
  std::string plain = take_minus(text, mark) ? "-" : "";
  const std::string_view leading = take_digits(text);
  plain += leading;
  while (take_group_mark(text, mark)) {
    const std::string_view group = take_digits(text);
    if (leading.empty() || leading.size() > group_digits || leading.front() == '0' ||
        group.size() != group_digits)
      return std::nullopt;
    plain += group;
  }
  if (mark == decimal_mark::comma && take(text, ","))
    plain += '.';
  return plain += text;
}

std::optional<iso_spelling> as_iso_time(std::string_view text, date_order order) {
  constexpr size_t year_digits = 4;
  const date_fields date = take_date(text, order);
  const auto is_short = [](std::string_view number) { return number.size() == 1 || number.size() == 2; };
  if (date.year.size() != year_digits || !is_short(date.month) || !is_short(date.day))
    return std::nullopt;
  iso_spelling output;
  output.append(date.year);
  output.append_pair('-', date.month);
  output.append_pair('-', date.day);
  const bool is_whole = text.empty() || ((take(text, " ") || take(text, ", ") || take(text, "T")) &&
                                         append_iso_clock(output, text));
  return is_whole ? std::optional{output} : std::nullopt;
}

} // namespace volley
