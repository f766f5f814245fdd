#include "runtime/base/error.hpp"
#include "runtime/functions/lift.hpp"
#include "runtime/functions/time_kernels.hpp"
#include "runtime/functions/time_units.hpp"
#include "runtime/time/calendar.hpp"
#include "runtime/time/iso8601.hpp"
#include "runtime/time/period.hpp"
#include "runtime/time/time_pattern.hpp"

namespace volley {

template <>
time_zone parse_argument<time_zone>(std::string_view text) {
  return time_zone::named(text);
}

template <>
period parse_argument<period>(std::string_view text) {
  return period::of(text);
}

namespace {

time_zone constant_zone(call_site& site, size_t position) {
  site.default_to_query_zone(position);
  return time_zone::named(site.constant(position, type_kind::text).text());
}

expression bind_time_rounding(call_site& site) {
  site.expect_count(2, 4);
  site.convert(0, type_kind::timestamp);
  site.convert(1, type_kind::text);
  site.default_to(2, {});
  site.convert(2, type_kind::timestamp);
  if (!is_null_literal(site[2]))
    site.constant(2, type_kind::timestamp);
  const time_zone zone = constant_zone(site, 3);
  if (site[1].is_literal() && !is_null_literal(site[1]))
    time_buckets{period::of(site[1].constant().text()), zone}.origin();
  return site.finish(type_kind::timestamp);
}

expression bind_extract(call_site& site) {
  site.expect_count(2, 3);
  site.convert(0, site.type(0).kind() == type_kind::time ? type_kind::bigint : type_kind::timestamp);
  site[1] = text_literal(std::string{time_field_named(site.constant(1, type_kind::text).text()).name});
  if (site.type(0).kind() == type_kind::time)
    site.default_to(2, text_literal("UTC"));
  constant_zone(site, 2);
  return site.finish(type_kind::bigint);
}

std::string unit_period(call_site& site) {
  return period_of_unit(site.constant(0, type_kind::text).text());
}

expression bind_date_trunc(call_site& site) {
  site.expect_count(2);
  const std::string unit = unit_period(site);
  // Decades and the like start in years that end in 0.
  const time_zone zone = time_zone::named(site.context().time_zone);
  const int64_t year_2000 = zone.to_instant(days_from_civil({.year = 2000}) * millis_per_day);
  const expression origin =
      period::of(unit).months > 12 ? expression::literal(year_2000, type_kind::timestamp) : expression{};
  site.convert(1, type_kind::timestamp);
  return site.call("TIME_FLOOR", {site[1], text_literal(unit), origin});
}

instant shift(instant time, const period& step, int64_t count, const time_zone& zone) {
  return {shift_time(time.millis, step, count, zone)};
}

/// A step of a fixed length is plain arithmetic, which runs in vectors and which the optimizer understands.
expression shift_by_millis(call_site& site, size_t time, size_t count, int64_t millis) {
  site.convert(time, type_kind::timestamp);
  site.convert(count, type_kind::bigint);
  return site.call(op::add, {make_cast(site[time], type_kind::timestamp),
                             site.call(op::multiply, {site[count], integer_literal(millis)})});
}

implementation shifting() {
  implementation lifted = lift<shift>();
  lifted.bind = [bind = lifted.bind](call_site& site) {
    expression call = bind(site);
    if (!call.is_call("TIME_SHIFT"))
      return call;
    site.arguments() = call.arguments();
    if (!site[1].constant().is_text() || !site[3].constant().is_text())
      return call;
    const auto millis = period::of(site[1].constant().text()).fixed_millis(constant_zone(site, 3));
    return millis ? shift_by_millis(site, 0, 2, *millis) : call;
  };
  return lifted;
}

expression bind_timestamp_add(call_site& site) {
  site.expect_count(3);
  const std::string unit = unit_period(site);
  if (const auto millis = period::of(unit).fixed_millis({}))
    return shift_by_millis(site, 2, 1, *millis);
  return site.call("TIME_SHIFT", {site[2], text_literal(unit), site[1]});
}

struct unit_argument : period {
  explicit unit_argument(std::string_view name) : period{of(period_of_unit(name))} {}
};

int64_t units_between(const unit_argument& unit, instant start, instant end, const time_zone& zone) {
  return periods_between(start.millis, end.millis, unit, zone);
}

implementation counting_units() {
  implementation lifted = lift<units_between>();
  lifted.bind = [bind = lifted.bind](call_site& site) {
    site.expect_count(3, 4);
    const auto millis = period::of(unit_period(site)).fixed_millis({});
    if (!millis)
      return bind(site);
    const auto time = [&](size_t position) {
      site.convert(position, type_kind::timestamp);
      return make_cast(site[position], type_kind::timestamp);
    };
    return site.call(op::divide, {site.call(op::subtract, {time(2), time(1)}), integer_literal(*millis)});
  };
  return lifted;
}

std::optional<instant> parse_by_pattern(std::string_view text, const time_pattern& pattern,
                                        const time_zone& zone) {
  const auto millis = pattern.parse(text, zone);
  return millis ? std::optional{instant{*millis}} : std::nullopt;
}

void format_time(text_writer& output, instant time, const time_pattern& pattern, const time_zone& zone) {
  output.commit(pattern.print(output.room(pattern.most_chars()), time.millis, zone));
}

/// A missing or NULL pattern is the empty one, which means ISO 8601.
implementation with_default_pattern(implementation lifted) {
  lifted.bind = [bind = lifted.bind](call_site& site) {
    if (site.size() > 1 && is_null_literal(site[1]))
      site[1] = text_literal("");
    return bind(site);
  };
  return lifted;
}

expression bind_in_interval(call_site& site) {
  site.expect_count(2);
  site.convert(0, type_kind::timestamp);
  const time_interval interval =
      parse_interval(site.constant(1, type_kind::text).text(), time_zone::named(site.context().time_zone));
  const auto compare = [&](std::string_view relation, int64_t bound) {
    return site.call(relation, {site[0], expression::literal(bound, type_kind::timestamp)});
  };
  return site.call(op::all_of,
                   {compare(op::greater_or_equal, interval.start), compare(op::less, interval.end)});
}

template <type_kind From, type_kind To>
expression bind_retyping(call_site& site) {
  site.expect_count(1);
  site.convert(0, From);
  return make_cast(site[0], To);
}

template <type_kind Result>
expression bind_now(call_site& site) {
  site.expect_count(0, 1);
  return make_cast(expression::literal(site.context().now_millis, type_kind::timestamp), Result,
                   site.context());
}

} // namespace

void add_time_functions(function_registry& functions) {
  constexpr function_cost cheap = function_cost::cheap;
  functions.start_family("Time");
  functions.add({.usage = "CURRENT_TIMESTAMP",
                 .summary = "When the query started.",
                 .example = "CURRENT_TIMESTAMP >= CURRENT_DATE",
                 .result = "true",
                 .aliases = "LOCALTIMESTAMP NOW"},
                {bind_now<type_kind::timestamp>});
  functions.add({"CURRENT_DATE", "The day on which the query started, in its zone.",
                 "EXTRACT(HOUR FROM CURRENT_DATE)", "0"},
                {bind_now<type_kind::date>});
  functions.add(
      {"TIME_FLOOR(time, period[, origin[, zone]])",
       "The start of its bucket. Buckets start at the constant `origin`, which may be NULL; weeks start on "
       "Monday. `FLOOR(time TO unit)` is short for it.",
       "TIME_FLOOR(TIMESTAMP '2024-05-17 10:47:00', 'PT15M')", "2024-05-17 10:45:00"},
      {bind_time_rounding, make_rounding_kernel, cheap});
  functions.add({"TIME_CEIL(time, period[, origin[, zone]])",
                 "The end of its bucket; a time on a boundary stays. `CEIL(time TO unit)` is short for it.",
                 "TIME_CEIL(TIMESTAMP '2024-05-17 10:47:00', 'P1M')", "2024-06-01 00:00:00"},
                {bind_time_rounding, make_rounding_kernel, cheap});
  functions.add({"DATE_TRUNC(unit, time)", "The start of its unit, from `'millisecond'` to `'millennium'`.",
                 "DATE_TRUNC('quarter', TIMESTAMP '2024-05-17 10:47:00')", "2024-04-01 00:00:00"},
                {bind_date_trunc});
  functions.add(
      {"TIME_EXTRACT(time, unit[, zone])",
       "One of EPOCH, MILLISECOND, SECOND, MINUTE, HOUR, DAY, DOW, ISODOW (both from Monday, 1), DOY, WEEK "
       "(ISO), MONTH, QUARTER, YEAR, ISOYEAR (as in Druid, the same as YEAR), DECADE, CENTURY and "
       "MILLENNIUM. "
       "`EXTRACT(unit FROM time)` is short for it.",
       "TIME_EXTRACT(TIMESTAMP '2024-05-17 10:47:00', 'HOUR', 'Asia/Tokyo')", "19"},
      {bind_extract, make_extracting_kernel, cheap});
  functions.add({"TIME_SHIFT(time, period, count[, zone])",
                 "Adds periods, following the calendar and daylight saving.",
                 "TIME_SHIFT(TIMESTAMP '2024-01-31 08:00:00', 'P1M', 1)", "2024-02-29 08:00:00"},
                shifting());
  functions.add({"TIMESTAMPADD(unit, count, time)", "Adds units. A day is always 24 hours.",
                 "TIMESTAMPADD(DAY, -2, TIMESTAMP '2024-03-01 08:00:00')", "2024-02-28 08:00:00"},
                {bind_timestamp_add});
  functions.add({"TIMESTAMPDIFF(unit, start, end)", "The whole units from `start` to `end`, cut toward zero.",
                 "TIMESTAMPDIFF(MONTH, DATE '2024-01-15', DATE '2024-03-14')", "1"},
                counting_units());
  functions.add(
      {"TIME_PARSE(text[, pattern[, zone]])",
       "Reads a time by a Joda pattern, by default ISO 8601. NULL if it does not fit. An offset in the text "
       "wins over the zone.",
       "TIME_PARSE('17 May 2024 1:05 PM', 'd MMM yyyy h:mm a')", "2024-05-17 13:05:00"},
      with_default_pattern(lift<parse_by_pattern>({.defaults = {""}})));
  functions.add(
      {"TIME_FORMAT(time[, pattern[, zone]])", "Writes a time by a Joda pattern, by default ISO 8601.",
       "TIME_FORMAT(TIMESTAMP '2024-05-17 10:47:00', 'EEE HH:mm ZZ', '-04:00')", "'Fri 06:47 -04:00'"},
      with_default_pattern(lift<format_time>({.defaults = {""}})));
  functions.add({"TIME_IN_INTERVAL(time, interval)",
                 "Whether it lies in a constant ISO 8601 interval, whose end is left out.",
                 "TIME_IN_INTERVAL(TIMESTAMP '2024-06-01 00:00:00', '2024-05-01/P1M')", "false"},
                {bind_in_interval});
  functions.add({"MILLIS_TO_TIMESTAMP(millis)", "The time of these epoch milliseconds.",
                 "MILLIS_TO_TIMESTAMP(86400000)", "1970-01-02 00:00:00"},
                {bind_retyping<type_kind::bigint, type_kind::timestamp>});
  functions.add({"TIMESTAMP_TO_MILLIS(time)", "Its epoch milliseconds.",
                 "TIMESTAMP_TO_MILLIS(TIMESTAMP '1970-01-01 00:00:01')", "1000"},
                {bind_retyping<type_kind::timestamp, type_kind::bigint>});
}

} // namespace volley
