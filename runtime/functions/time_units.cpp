#include "runtime/functions/time_units.hpp"

#include "runtime/base/error.hpp"
#include "runtime/functions/function_doc.hpp"
#include "runtime/text/ascii.hpp"
#include "runtime/time/calendar.hpp"

#include <array>

namespace volley {
namespace {

civil_date date_of(int64_t local) {
  return civil_from_days(day_of(local));
}

template <int64_t Unit, int64_t Count>
constexpr time_field clock_field(std::string_view name) {
  return {name,
          Unit,
          [](int64_t local) { return floor_modulo(floor_divide(local, Unit), Count); },
          {{0, Count - 1}}};
}

constexpr time_field day_field(std::string_view name, int64_t (*of)(int64_t),
                               std::optional<integer_range> cycle = {}) {
  return {name, millis_per_day, of, cycle};
}

constexpr std::array time_fields{
    time_field{"EPOCH", millis_per_second,
               [](int64_t local) { return floor_divide(local, millis_per_second); }},
    clock_field<1, 1000>("MILLISECOND"),
    clock_field<millis_per_second, 60>("SECOND"),
    clock_field<millis_per_minute, 60>("MINUTE"),
    clock_field<millis_per_hour, 24>("HOUR"),
    day_field("DAY", [](int64_t local) -> int64_t { return date_of(local).day; }, {{1, 31}}),
    day_field("DOW", [](int64_t local) -> int64_t { return weekday_of(day_of(local)); }, {{1, 7}}),
    day_field("ISODOW", [](int64_t local) -> int64_t { return weekday_of(day_of(local)); }, {{1, 7}}),
    day_field("DOY", [](int64_t local) -> int64_t { return day_of_year(day_of(local)); }, {{1, 366}}),
    day_field("WEEK", [](int64_t local) -> int64_t { return iso_week_of(day_of(local)); }, {{1, 53}}),
    day_field("MONTH", [](int64_t local) -> int64_t { return date_of(local).month; }, {{1, 12}}),
    day_field("QUARTER", [](int64_t local) -> int64_t { return (date_of(local).month + 2) / 3; }, {{1, 4}}),
    day_field("YEAR", [](int64_t local) { return date_of(local).year; }),
    day_field("ISOYEAR", [](int64_t local) { return date_of(local).year; }),
    day_field("DECADE", [](int64_t local) { return floor_divide(date_of(local).year, 10); }),
    day_field("CENTURY", [](int64_t local) { return floor_divide(date_of(local).year + 99, 100); }),
    day_field("MILLENNIUM", [](int64_t local) { return floor_divide(date_of(local).year + 999, 1000); }),
};

struct time_unit {
  std::string_view name;
  std::string_view period;
};

constexpr std::array<time_unit, 12> time_units{{{"MILLISECOND", "PT0.001S"},
                                                {"SECOND", "PT1S"},
                                                {"MINUTE", "PT1M"},
                                                {"HOUR", "PT1H"},
                                                {"DAY", "P1D"},
                                                {"WEEK", "P1W"},
                                                {"MONTH", "P1M"},
                                                {"QUARTER", "P3M"},
                                                {"YEAR", "P1Y"},
                                                {"DECADE", "P10Y"},
                                                {"CENTURY", "P100Y"},
                                                {"MILLENNIUM", "P1000Y"}}};

/// A plural is as good as the name.
const auto& find_by_name(const auto& entries, std::string_view name) {
  const std::string wanted = in_capitals(name);
  for (const auto& entry : entries)
    if (wanted.starts_with(entry.name) &&
        (wanted.size() == entry.name.size() || wanted.substr(entry.name.size()) == "S"))
      return entry;
  std::string known;
  for (const auto& entry : entries)
    known.append(known.empty() ? "" : ", ").append(entry.name);
  throw query_error{error_category::invalid_input, "[{}] is not a unit of time here.", name}.hint(
      "Use one of {}.", known);
}

} // namespace

const time_field& time_field_named(std::string_view name) {
  return find_by_name(time_fields, name);
}

std::string period_of_unit(std::string_view unit) {
  return std::string{find_by_name(time_units, unit).period};
}

} // namespace volley
