#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// Numbers and dates as people and spreadsheets write them. Each function takes text without spaces around
/// it.
namespace volley {

enum class decimal_mark : uint8_t { unknown, point, comma };

/// Of a date such as `01/02/2024`.
enum class date_order : uint8_t { unknown, day_first, month_first };

struct notation {
  /// Whether to accept groups of digits, dates with the year last, and marks such as `n/a` for NULL.
  bool is_local = false;
  decimal_mark decimals = decimal_mark::unknown;
  date_order dates = date_order::unknown;
};

/// `.` or `,`, and empty for unknown. Any other name is a `query_error`.
decimal_mark decimal_mark_named(std::string_view name);
std::string_view name_of(decimal_mark mark);
/// `dmy` or `mdy`, likewise.
date_order date_order_named(std::string_view name);
std::string_view name_of(date_order order);

bool equals_in_any_case(std::string_view text, std::string_view word);

/// `NA`, `n/a`, `#N/A`, `NULL` or `\N`, in any case.
bool is_missing_mark(std::string_view text);

/// `12` for `１２`. Nothing if the text has no full-width form of an ASCII character.
std::optional<std::string> without_full_width(std::string_view text);

/// `-1234.5` for `−1.234,5`. Empty if a mark between digits is out of place; nothing else is checked.
std::optional<std::string> as_plain_number(std::string_view text, decimal_mark mark);

/// Short text that needs no allocation.
class iso_spelling {
public:
  static constexpr size_t max_bytes = 64;

  std::string_view text() const { return {bytes_.data(), size_}; }
  void append(std::string_view more) { size_ += more.copy(bytes_.data() + size_, max_bytes - size_); }
  /// Puts a zero before a lone digit.
  void append_pair(char separator, std::string_view digits) {
    const std::array<char, 3> added{separator, digits.size() == 1 ? '0' : digits.front(), digits.back()};
    append({added.data(), added.size()});
  }

private:
  std::array<char, max_bytes> bytes_{};
  size_t size_ = 0;
};

/// The ISO 8601 for `2024/1/31`, `31.01.2024`, `31 Jan 2024`, `January 31, 2024` or, given its order,
/// `1/31/2024`. A time may follow, with AM or PM. The fields' ranges are not checked.
std::optional<iso_spelling> as_iso_time(std::string_view text, date_order order);

} // namespace volley
