#include "runtime/base/error.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/functions/json_path.hpp"
#include "runtime/functions/registry.hpp"
#include "runtime/text/ascii.hpp"
#include "runtime/text/text_limits.hpp"

#include <algorithm>
#include <array>

/// The functions of Drill's SQL. Most are spelled with others.
namespace volley {
namespace {

constexpr const char* check_conversion = "CHECK_CONVERSION";

/// A member that is spelled exactly so comes before one that differs in case.
std::optional<size_t> find_member(const std::vector<field>& members, const std::string& name) {
  auto found = std::ranges::find(members, name, &field::name);
  if (found == members.end())
    found = std::ranges::find(members, in_capitals(name),
                              [](const field& member) { return in_capitals(member.name); });
  return found == members.end() ? std::nullopt : std::optional<size_t>{found - members.begin()};
}

expression item_of_json(call_site& site) {
  std::string path = "$";
  if (site.type(1).kind() == type_kind::text) {
    json_path::append_key(path, site.constant(1, type_kind::text).text());
  } else {
    const int64_t index = site.constant(1, type_kind::bigint).integer();
    if (index < 0)
      return {};
    path += fmt::format("[{}]", index);
  }
  return site.call("JSON_QUERY", {site[0], text_literal(path)});
}

expression bind_item(call_site& site) {
  site.expect_count(2);
  const data_type container = site.type(0);
  const bool names_member = site.type(1).kind() == type_kind::text;
  if (container.kind() == type_kind::json)
    return item_of_json(site);
  if (container.kind() == type_kind::list && !names_member)
    return site.call("ARRAY_OFFSET", site.arguments());
  if (container.kind() != type_kind::structure || !names_member)
    return {};
  const std::optional<size_t> place =
      find_member(container.fields(), site.constant(1, type_kind::text).text());
  if (!place)
    return {};
  site[1] = text_literal(container.fields()[*place].name);
  return site.finish(container.fields()[*place].type);
}

class member_kernel final : public kernel {
public:
  explicit member_kernel(const expression& call)
      : place_{find_member(call.arguments()[0].type().fields(), call.arguments()[1].constant().text())
                   .value()} {}

  size_t operands_needed() const override { return 1; }
  column run(operands arguments, size_t /*rows*/) override {
    const column& structs = arguments[0].values;
    return with_more_nulls(structs.fields()[place_], structs.nulls());
  }

private:
  size_t place_;
};

expression bind_map(call_site& site) {
  site.expect_count(2, SIZE_MAX);
  if (site.size() % 2 != 0)
    site.refuse(site.size() - 1, "followed by its value");
  std::vector<field> members;
  for (size_t position = 0; position < site.size(); position += 2) {
    site[position] = text_literal(site.constant(position, type_kind::text).text());
    if (site[position + 1].type().is_multi_value())
      site.convert_to_array(position + 1);
    members.push_back({site[position].constant().text(), site.type(position + 1)});
  }
  return site.finish(data_type::structure_of(std::move(members)));
}

column make_maps(operands arguments, size_t rows) {
  std::vector<column> members;
  for (size_t position = 1; position < arguments.size(); position += 2)
    members.push_back(arguments[position].expanded(rows));
  return column::of_structs(std::move(members));
}

expression bind_key_values(call_site& site) {
  site.expect_count(1);
  const data_type map = site.type(0);
  if (map.kind() != type_kind::structure && map.kind() != type_kind::json && !is_null_literal(site[0]))
    site.refuse(0, "a map");
  std::optional<data_type> values = map.kind() == type_kind::structure ? type_kind::null : type_kind::json;
  for (const field& member : map.fields())
    values = values ? common_type(*values, member.type) : std::nullopt;
  site.convert(0, type_kind::json);
  const data_type entry =
      data_type::structure_of({{"key", type_kind::text}, {"value", values.value_or(type_kind::json)}});
  return make_cast(site.finish(data_type::list_of(type_kind::json)), data_type::list_of(entry));
}

column list_key_values(operands arguments, size_t rows) {
  column_builder lists{data_type::list_of(type_kind::json)};
  std::string entry;
  for (size_t row = 0; row < rows; ++row) {
    const json_view map{arguments[0].is_null(row) ? "null" : arguments[0].text(row)};
    for (json_cursor member{map}; map.is_object() && member.next();) {
      if (member.value().is_null())
        continue;
      entry.assign("{\"key\":").append(member.key().text).append(",\"value\":").append(member.value().text);
      lists.elements().add_text(entry += '}');
    }
    lists.close_list();
  }
  return lists.finish();
}

expression or_else(call_site& site, const expression& result, int fallback) {
  return site.call(op::coalesce, {result, expression::literal(fallback, result.type())});
}

void convert_to_list(call_site& site) {
  if (site.type(0).kind() == type_kind::json)
    site.convert(0, data_type::list_of(type_kind::json));
  site.convert_to_array(0);
}

expression bind_repeated_count(call_site& site) {
  site.expect_count(1);
  convert_to_list(site);
  return or_else(site, site.call("ARRAY_LENGTH", site.arguments()), 0);
}

expression bind_repeated_contains(call_site& site) {
  site.expect_count(2);
  convert_to_list(site);
  if (site.type(1).kind() != type_kind::text)
    return or_else(site, site.call("ARRAY_CONTAINS", site.arguments()), 0);
  return or_else(site, site.call("REGEXP_LIKE", {make_cast(site[0], data_type::multi_value()), site[1]}), 0);
}

expression bind_check(call_site& site) {
  site.expect_count(2);
  site.convert(1, type_kind::text);
  return site.finish(site.type(0));
}

class check_kernel final : public kernel {
public:
  explicit check_kernel(const expression& call) : target_{call.type()} {}

  column run(operands arguments, size_t rows) override {
    const operand& converted = arguments[0];
    const operand& original = arguments[1];
    for (size_t row = 0; converted.values.may_have_nulls() && row < rows; ++row) {
      if (!converted.is_null(row) || original.is_null(row))
        continue;
      throw query_error{error_category::invalid_input, "[{}] cannot be converted to {}.",
                        quotable_part(original.text(row)), target_.sql_name()}
          .hint("Leave such rows out with WHERE, or handle them with CASE.");
    }
    return converted.expanded(rows);
  }

private:
  data_type target_;
};

expression parse_time(call_site& site) {
  return site.call(check_conversion, {site.call("TIME_PARSE", site.arguments()), site[0]});
}

expression bind_to_date(call_site& site) {
  site.expect_count(1, 2);
  return make_cast(site.type(0).kind() == type_kind::text ? parse_time(site) : site[0], type_kind::date,
                   site.context());
}

expression bind_to_timestamp(call_site& site) {
  constexpr int64_t millis_per_second = 1000;
  site.expect_count(1, 2);
  if (site.type(0).kind() == type_kind::text)
    return parse_time(site);
  if (site.type(0).is_numeric())
    site[0] = site.call("ROUND", {site.call(op::multiply, {site[0], integer_literal(millis_per_second)})});
  return make_cast(site[0], type_kind::timestamp, site.context());
}

expression bind_to_char(call_site& site) {
  site.expect_count(2);
  if (site.type(0).is_numeric())
    site.refuse(0, "a time");
  return site.call("TIME_FORMAT", site.arguments());
}

expression bind_nearest_date(call_site& site) {
  site.expect_count(2);
  const std::string unit = in_capitals(site.constant(1, type_kind::text).text());
  const std::array<std::pair<const char*, const char*>, 6> periods{{{"WEEK_SUNDAY", "P1W"},
                                                                    {"WEEK_MONDAY", "P1W"},
                                                                    {"HALF_HOUR", "PT30M"},
                                                                    {"QUARTER_HOUR", "PT15M"},
                                                                    {"HALF_MINUTE", "PT30S"},
                                                                    {"QUARTER_MINUTE", "PT15S"}}};
  const expression sunday = make_cast(text_literal("1970-01-04"), type_kind::timestamp, site.context());
  for (const auto& [name, period] : periods)
    if (unit == name)
      return site.call("TIME_FLOOR",
                       {site[0], text_literal(period), unit == "WEEK_SUNDAY" ? sunday : expression{}});
  return site.call("DATE_TRUNC", {site[1], site[0]});
}

expression bind_date_part(call_site& site) {
  site.expect_count(2);
  return site.call("TIME_EXTRACT", {site[1], site[0]});
}

expression bind_convert_from(call_site& site) {
  site.expect_count(2);
  const std::string encoding = in_capitals(site.constant(1, type_kind::text).text());
  if (encoding != "JSON" && encoding != "UTF8")
    site.refuse(1, "'JSON' or 'UTF8'");
  const expression text = make_cast(site[0], type_kind::text, site.context());
  return encoding == "JSON" ? site.call("PARSE_JSON", {text}) : text;
}

} // namespace

void add_drill_functions(function_registry& functions) {
  functions.start_family("From Drill");
  functions.add(
      {"ITEM(container, key)",
       "A member of a map, or an element of an array counted from 0; otherwise NULL. Drill's SQL writes it "
       "`t.map.key` or `array[0]`.",
       "ITEM(ARRAY[5, 7], 1)", "7"},
      {bind_item, make_kernel<member_kernel>, function_cost::cheap});
  functions.add({"MAP_OF(key, x, ...)", "A map with these members. The keys are constants.",
                 "ITEM(MAP_OF('a', 5, 'b', 7), 'b')", "7"},
                {bind_map, make_kernel<plain_kernel<make_maps>>, function_cost::cheap});
  functions.add({"KVGEN(map)", "An array with a `key` and a `value` for each member that is not NULL.",
                 "ITEM(ITEM(KVGEN(PARSE_JSON('{\"a\": null, \"b\": 2}')), 0), 'key')", "'b'", "MAPPIFY"},
                {bind_key_values, make_kernel<plain_kernel<list_key_values>>, function_cost::costly});
  functions.add({"REPEATED_COUNT(array)", "Its length; 0 for NULL.", "REPEATED_COUNT(ARRAY[5, 7])", "2"},
                {bind_repeated_count});
  functions.add({"REPEATED_CONTAINS(array, x)",
                 "Whether it holds `x`. A text is a regular expression, to be found anywhere in an element.",
                 "REPEATED_CONTAINS(ARRAY['mint', 'chocolate'], 'c.l')", "true"},
                {bind_repeated_contains});
  functions.add({"TO_DATE(x[, pattern])",
                 "From epoch milliseconds, or from text; text that does not parse is an error.",
                 "CAST(TO_DATE('2.1.2000', 'd.M.yyyy') AS VARCHAR)", "'2000-01-02'"},
                {bind_to_date});
  functions.add({"TO_TIMESTAMP(x[, pattern])",
                 "From epoch seconds, or from text; text that does not parse is an error.",
                 "CAST(TO_TIMESTAMP(90) AS VARCHAR)", "'1970-01-01 00:01:30'"},
                {bind_to_timestamp});
  functions.add(
      {"TO_CHAR(time, pattern)", "Like `TIME_FORMAT`.", "TO_CHAR(DATE '2000-01-02', 'yyyy/MM')", "'2000/01'"},
      {bind_to_char});
  functions.add(
      {"NEARESTDATE(time, unit)",
       "Floors to a unit of `DATE_TRUNC`, or to `WEEK_SUNDAY`, `WEEK_MONDAY`, `HALF_HOUR`, `QUARTER_HOUR`, "
       "`HALF_MINUTE` or `QUARTER_MINUTE`.",
       "CAST(NEARESTDATE(DATE '2000-01-05', 'WEEK_SUNDAY') AS VARCHAR)", "'2000-01-02 00:00:00'"},
      {bind_nearest_date});
  functions.add(
      {"DATE_PART(unit, time)", "Like `TIME_EXTRACT`.", "DATE_PART('month', DATE '2000-03-02')", "3"},
      {bind_date_part});
  functions.add({"CONVERT_FROM(x, encoding)", "Reads bytes or text as `'UTF8'` or as `'JSON'`.",
                 "CONVERT_FROM('[1, 2]', 'JSON')", "'[1,2]'"},
                {bind_convert_from});
  functions.add(
      {"CHECK_CONVERSION(converted, text)",
       "`converted`, but an error that quotes `text` where only `converted` is NULL. Drill's SQL puts it "
       "around each CAST of text.",
       "CHECK_CONVERSION(CAST('7' AS BIGINT), '7')", "7"},
      {bind_check, make_kernel<check_kernel>, function_cost::cheap});
}

} // namespace volley
