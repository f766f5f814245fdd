#include "app/jdbc/types.hpp"

#include "app/api/json_value.hpp"
#include "runtime/base/error.hpp"
#include "runtime/time/iso8601.hpp"

#include <algorithm>
#include <array>

namespace volley::jdbc {
namespace {

struct jdbc_type {
  type_kind kind;
  int id; ///< In `java.sql.Types`.
  std::string_view name;
  std::string_view representation; ///< What the driver should make of the JSON value.
  std::string_view java_class;
  int precision = 0;
};

constexpr jdbc_type other_type{type_kind::null, 1111, "OTHER", "OBJECT", "java.lang.Object"};
constexpr jdbc_type array_type{type_kind::list, 2003, "ARRAY", "ARRAY", "java.sql.Array"};
constexpr auto scalar_types = std::to_array<jdbc_type>({
    {type_kind::bigint, -5, "BIGINT", "NUMBER", "java.lang.Long", 19},
    {type_kind::binary, -3, "VARBINARY", "STRING", "[B"},
    {type_kind::decimal, 3, "DECIMAL", "NUMBER", "java.math.BigDecimal", 18},
    {type_kind::integer, 4, "INTEGER", "NUMBER", "java.lang.Integer", 10},
    {type_kind::float32, 6, "FLOAT", "NUMBER", "java.lang.Double", 15},
    {type_kind::float64, 8, "DOUBLE", "NUMBER", "java.lang.Double", 15},
    {type_kind::text, 12, "VARCHAR", "STRING", "java.lang.String"},
    {type_kind::boolean, 16, "BOOLEAN", "BOOLEAN", "java.lang.Boolean", 1},
    {type_kind::date, 91, "DATE", "NUMBER", "java.sql.Date", 10},
    {type_kind::time, 92, "TIME", "NUMBER", "java.sql.Time", 12},
    {type_kind::timestamp, 93, "TIMESTAMP", "NUMBER", "java.sql.Timestamp", 23},
});

/// A multi-value row travels as text, whatever its values are.
const jdbc_type& jdbc_type_of(const data_type& type) {
  const type_kind kind = type.is_multi_value() ? type_kind::text : type.kind();
  if (kind == type_kind::list)
    return array_type;
  const auto found = std::find_if(scalar_types.begin(), scalar_types.end(),
                                  [&](const jdbc_type& known) { return known.kind == kind; });
  return found == scalar_types.end() ? other_type : *found;
}

json type_entry(const data_type& type) {
  const jdbc_type& known = jdbc_type_of(type);
  json entry =
      json::object{{"type", "scalar"}, {"id", known.id}, {"name", known.name}, {"rep", known.representation}};
  if (known.kind == type_kind::list)
    entry.set("type", "array").set("component", type_entry(type.element()));
  return entry;
}

json column_entry(const field& column, size_t ordinal) {
  constexpr int may_be_null = 1;
  constexpr int digits_of_millis = 3;
  const jdbc_type& known = jdbc_type_of(column.type);
  return json::object{{"ordinal", ordinal},
                      {"autoIncrement", false},
                      {"caseSensitive", true},
                      {"searchable", true},
                      {"currency", false},
                      {"nullable", may_be_null},
                      {"signed", column.type.is_numeric()},
                      {"displaySize", known.precision},
                      {"label", column.name},
                      {"columnName", column.name},
                      {"schemaName", ""},
                      {"precision", known.precision},
                      {"scale", known.kind == type_kind::timestamp ? digits_of_millis : column.type.scale()},
                      {"tableName", ""},
                      {"catalogName", ""},
                      {"type", type_entry(column.type)},
                      {"readOnly", true},
                      {"writable", false},
                      {"definitelyWritable", false},
                      {"columnClassName", known.java_class}};
}

/// A parameter takes the type of the value that it is given.
json parameter_entry(size_t position) {
  return json::object{{"signed", false},
                      {"precision", 0},
                      {"scale", 0},
                      {"parameterType", other_type.id},
                      {"typeName", other_type.name},
                      {"className", other_type.java_class},
                      {"name", fmt::format("?{}", position)}};
}

/// Without a zone, so that the query reads it in its own.
std::string wall_clock_text(int64_t millis) {
  std::string text = iso_time_string(millis);
  text.pop_back();
  return text;
}

} // namespace

json signature_of(const std::string& sql, size_t parameter_count, std::span<const field> columns) {
  json::array described;
  for (const field& column : columns)
    described.push_back(column_entry(column, described.size()));
  json::array parameters;
  while (parameters.size() < parameter_count)
    parameters.push_back(parameter_entry(parameters.size()));
  return json::object{{"columns", described},
                      {"sql", sql},
                      {"parameters", parameters},
                      {"cursorFactory", json::object{{"style", "LIST"}}},
                      {"statementType", "SELECT"}};
}

sql_parameter parameter_of(const json& typed_value) {
  constexpr int64_t millis_in_day = 86'400'000;
  const json* content = typed_value.is_null() ? nullptr : typed_value.find("value");
  if (content == nullptr)
    return {.type = "NULL"};
  const std::string& type = typed_value.at("type").text();
  if (type == "JAVA_SQL_TIMESTAMP" || type == "JAVA_UTIL_DATE")
    return {"TIMESTAMP", wall_clock_text(content->integer())};
  if (type == "JAVA_SQL_DATE")
    return {"DATE",
            wall_clock_text(std::clamp<int64_t>(content->integer(), INT32_MIN, INT32_MAX) * millis_in_day)};
  if (type == "JAVA_SQL_TIME" || type == "BYTE_STRING")
    throw query_error{error_category::invalid_input, "A parameter cannot be of the type [{}].", type};
  if (content->is_boolean())
    return {"BOOLEAN", value_of(*content)};
  if (type.ends_with("DOUBLE") || type.ends_with("FLOAT"))
    return {"DOUBLE", value_of(*content)};
  if (content->is_integer())
    return {"BIGINT", content->integer()};
  return {content->is_text() ? "VARCHAR" : "OTHER", value_of(*content)};
}

std::string type_info_query() {
  std::string rows;
  for (const jdbc_type& type : scalar_types)
    rows += fmt::format("{}('{}', {}, {})", rows.empty() ? "" : ", ", type.name, type.id, type.precision);
  return fmt::format(
      R"(SELECT n AS TYPE_NAME, id AS DATA_TYPE, digits AS "PRECISION", CASE WHEN id = 12 THEN '''' END AS LITERAL_PREFIX,
  CASE WHEN id = 12 THEN '''' END AS LITERAL_SUFFIX, CAST(NULL AS VARCHAR) AS CREATE_PARAMS, 1 AS "NULLABLE",
  id = 12 AS CASE_SENSITIVE, 3 AS SEARCHABLE, FALSE AS UNSIGNED_ATTRIBUTE, FALSE AS FIXED_PREC_SCALE,
  FALSE AS AUTO_INCREMENT, n AS LOCAL_TYPE_NAME, 0 AS MINIMUM_SCALE, 0 AS MAXIMUM_SCALE, 0 AS SQL_DATA_TYPE,
  0 AS SQL_DATETIME_SUB, 10 AS NUM_PREC_RADIX
FROM (VALUES {}) AS t (n, id, digits) ORDER BY id)",
      rows);
}

} // namespace volley::jdbc
