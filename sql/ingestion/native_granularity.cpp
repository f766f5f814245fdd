#include "sql/ingestion/native_granularity.hpp"

#include "runtime/base/error.hpp"
#include "runtime/time/calendar.hpp"
#include "runtime/time/iso8601.hpp"
#include "sql/parser/lexer.hpp"
#include "sql/parser/quoting.hpp"

#include <map>

namespace volley::native {

granularity granularity::of(const json& spec) {
  static const std::map<std::string, std::string> periods{{"NONE", "NONE"},
                                                          {"SECOND", "PT1S"},
                                                          {"MINUTE", "PT1M"},
                                                          {"FIVE_MINUTE", "PT5M"},
                                                          {"TEN_MINUTE", "PT10M"},
                                                          {"FIFTEEN_MINUTE", "PT15M"},
                                                          {"THIRTY_MINUTE", "PT30M"},
                                                          {"HOUR", "PT1H"},
                                                          {"SIX_HOUR", "PT6H"},
                                                          {"EIGHT_HOUR", "PT8H"},
                                                          {"DAY", "P1D"},
                                                          {"WEEK", "P1W"},
                                                          {"MONTH", "P1M"},
                                                          {"QUARTER", "P3M"},
                                                          {"YEAR", "P1Y"},
                                                          {"ALL", "ALL"}};
  const std::string name = in_capitals(spec.is_text() ? spec.text() : spec.at("type").text());
  if (const auto found = periods.find(name); found != periods.end())
    return {found->second};
  if (spec.is_text() || (name != "PERIOD" && name != "DURATION"))
    throw query_error{error_category::invalid_input, "There is no granularity {}.", spec.to_string()}.hint(
        "Give a name such as hour or day, or an object of the type period or duration.");

  const int64_t millis = spec.integer_or("duration", 0);
  granularity made{name == "PERIOD"
                       ? spec.at("period").text()
                       : fmt::format("PT{}.{:03}S", millis / millis_per_second, millis % millis_per_second),
                   spec.text_or("timeZone", "UTC")};
  if (const json* origin = spec.find("origin")) {
    made.origin = origin->is_integer() ? origin->integer()
                                       : parse_iso_time(origin->text(), time_zone::named(made.zone));
    if (!made.origin)
      throw query_error{error_category::invalid_input, "The origin [{}] is not an ISO 8601 time.",
                        origin->text()};
  }
  return made;
}

std::string granularity::floored(const std::string& time, int64_t start_of_all) const {
  if (!has_period())
    return is_all() ? fmt::format("MILLIS_TO_TIMESTAMP({})", start_of_all) : time;
  return fmt::format("TIME_FLOOR({}, {}, {}, {})", time, quoted_text(period),
                     origin ? fmt::format("MILLIS_TO_TIMESTAMP({})", *origin) : "NULL", quoted_text(zone));
}

} // namespace volley::native
