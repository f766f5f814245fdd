#include "sql/ingestion/native_dimension.hpp"

#include "runtime/base/error.hpp"
#include "sql/ingestion/native_granularity.hpp"
#include "sql/parser/parser.hpp"
#include "sql/parser/quoting.hpp"

namespace volley::native {
namespace {

std::string text_member(const json& holder, std::string_view name) {
  return quoted_text(holder.at(name).text());
}

/// `found`, or where that is NULL, what the spec says of missing values.
std::string or_if_missing(const json& spec, bool retains, const std::string& found,
                          const std::string& input) {
  const json* replacement = spec.find("replaceMissingValueWith");
  if (retains || replacement != nullptr)
    return fmt::format("COALESCE({}, {})", found, retains ? input : quoted_text(replacement->text()));
  return found;
}

std::string looked_up(const json& spec, const std::string& key) {
  const json& lookup = spec.find("lookup") != nullptr ? spec.at("lookup") : spec.at("name");
  std::string found = "CAST(NULL AS VARCHAR)";
  if (lookup.is_text()) {
    found = fmt::format("LOOKUP({}, {})", key, quoted_text(lookup.text()));
  } else if (!lookup.at("map").members().empty()) {
    found = "CASE " + key;
    for (const auto& [from, to] : lookup.at("map").members())
      found += fmt::format(" WHEN {} THEN {}", quoted_text(from), literal_term(to).text);
    found += " END";
  }
  return or_if_missing(spec, spec.boolean_or("retainMissingValue", false), found, key);
}

std::string formatted_time(const json& function, const sql_term& input) {
  const bool is_spelled = input.type.kind() == type_kind::text;
  std::string time = is_spelled ? time_from_text(input.text) : converted(input, type_kind::timestamp).text;
  if (const json* buckets = function.find("granularity"))
    time = granularity::of(*buckets).floored(time, 0);
  if (function.boolean_or("asMillis", false))
    return converted({time, type_kind::timestamp}, type_kind::text).text;
  if (const std::string locale = function.text_or("locale", "en"); !locale.starts_with("en"))
    throw query_error{error_category::unsupported, "Locale [{}] is not supported.", locale}.hint(
        "Names of months and days are English.");
  return fmt::format("TIME_FORMAT({}, {}, {})", time,
                     function.find("format") != nullptr ? text_member(function, "format") : "NULL",
                     quoted_text(function.text_or("timeZone", "UTC")));
}

std::string formatted_text(const json& function, const std::string& text) {
  const std::string nulls = function.text_or("nullHandling", "nullString");
  const std::string made = fmt::format("STRING_FORMAT({}, {})", text_member(function, "format"),
                                       nulls == "emptyString" ? fmt::format("COALESCE({}, '')", text) : text);
  return nulls == "returnNull" ? fmt::format("CASE WHEN {} IS NOT NULL THEN {} END", text, made) : made;
}

std::string bucketed(const json& function, const sql_term& input) {
  const auto number = [&](std::string_view name, int fallback) {
    return converted(literal_term(function.find(name) != nullptr ? function.at(name) : fallback),
                     type_kind::float64);
  };
  return fmt::format(R"(REGEXP_REPLACE(CAST(FLOOR(({0} - {1}) / {2}) * {2} + {1} AS VARCHAR), '\.0$', ''))",
                     converted(input, type_kind::float64).text, number("offset", 0).text,
                     number("size", 1).text);
}

std::string extracted_text(const std::string& type, const json& function, const sql_term& input) {
  const std::string text = converted(input, type_kind::text).text;
  if (type == "upper" || type == "lower")
    return fmt::format("{}({})", type, text);
  if (type == "strlen")
    return fmt::format("CAST(LENGTH({}) AS VARCHAR)", text);
  if (type == "substring")
    return fmt::format("SUBSTRING({}, {} + 1{})", text, function.at("index").integer(),
                       function.find("length") != nullptr ? ", " + literal_term(function.at("length")).text
                                                          : "");
  if (type == "regex")
    return or_if_missing(function, !function.boolean_or("replaceMissingValue", false),
                         fmt::format("REGEXP_EXTRACT({}, {}, {})", text, text_member(function, "expr"),
                                     function.integer_or("index", 1)),
                         text);
  if (type == "partial")
    return fmt::format("CASE WHEN REGEXP_LIKE({0}, {1}) THEN {0} END", text, text_member(function, "expr"));
  if (type == "searchQuery")
    return fmt::format("CASE WHEN {} THEN {} END", passes_search(function.at("query"), text), text);
  if (type == "lookup" || type == "registeredLookup")
    return looked_up(function, text);
  if (type == "timeFormat")
    return formatted_time(function, input);
  if (type == "time")
    return fmt::format("COALESCE(TIME_FORMAT(TIME_PARSE({0}, {1}), {2}), {0})", text,
                       text_member(function, "timeFormat"), text_member(function, "resultFormat"));
  if (type == "stringFormat")
    return formatted_text(function, text);
  if (type == "bucket")
    return bucketed(function, input);
  throw query_error{error_category::unsupported, "Extraction function [{}] is not supported.", type}.hint(
      "Use a virtual column of the type [expression].");
}

/// Only some of a multi-value dimension's values.
std::string filtered_values(const std::string& type, const json& spec, const std::string& values) {
  if (type == "regexFiltered")
    return fmt::format("MV_FILTER_REGEX({}, {})", values, text_member(spec, "pattern"));
  if (type == "prefixFiltered")
    return fmt::format("MV_FILTER_PREFIX({}, {})", values, text_member(spec, "prefix"));
  std::vector<std::string> listed;
  for (const json& constant : spec.at("values").elements())
    listed.push_back(literal_term(constant).text);
  return fmt::format("MV_FILTER_{}({}, ARRAY[{}])", spec.boolean_or("isWhitelist", true) ? "ONLY" : "NONE",
                     values, joined(listed));
}

} // namespace

sql_term extracted(const json& function, const sql_term& input) {
  const std::string& type = function.at("type").text();
  if (type != "cascade")
    return within_size_limit({extracted_text(type, function, input),
                              input.type.is_multi_value() ? data_type::multi_value() : type_kind::text});
  sql_term result = input;
  for (const json& step : function.at("extractionFns").elements())
    result = extracted(step, result);
  return result;
}

std::string passes_search(const json& query, const std::string& text) {
  const std::string& type = query.at("type").text();
  if (type == "regex")
    return fmt::format("REGEXP_LIKE({}, {})", text, text_member(query, "pattern"));
  if (type != "all" && type != "fragment" && type != "contains" && type != "insensitive_contains")
    throw query_error{error_category::invalid_input, "There is no search of the type [{}].", type}.hint(
        "Use contains, insensitive_contains, fragment, regex or all.");
  const bool heeds_case = query.boolean_or("caseSensitive", query.boolean_or("case_sensitive", false));
  std::vector<std::string> conditions{text + " IS NOT NULL"};
  for (const std::string& part :
       type.ends_with("contains") ? std::vector{query.at("value").text()} : query.texts_of("values"))
    conditions.push_back(
        fmt::format("{}CONTAINS_STRING({}, {})", heeds_case ? "" : "I", text, quoted_text(part)));
  return conditions.size() == 2 ? conditions.back() : "(" + joined(conditions, " AND ") + ")";
}

named_term translate_dimension(const json& spec, const field_reader& read_field) {
  if (spec.is_text())
    return {spec.text(), read_field(spec.text(), std::nullopt)};
  const std::string type = spec.text_or("type", "default");
  if (type == "listFiltered" || type == "regexFiltered" || type == "prefixFiltered") {
    const auto [name, values] = translate_dimension(spec.at("delegate"), read_field);
    return {name,
            {filtered_values(type, spec, converted(values, type_kind::text).text), data_type::multi_value()}};
  }
  if (type != "default" && type != "extraction" && type != "lookup")
    throw query_error{error_category::unsupported, "Dimension type [{}] is not supported.", type}.hint(
        "Use default, extraction, lookup, listFiltered, regexFiltered or prefixFiltered.");
  const std::string& name = spec.at("dimension").text();
  sql_term term = read_field(name, std::nullopt);
  if (type != "default")
    term = extracted(type == "lookup" ? spec : spec.at("extractionFn"), term);
  return {spec.text_or("outputName", name),
          converted(term, parse_native_type(spec.text_or("outputType", "STRING")))};
}

} // namespace volley::native
