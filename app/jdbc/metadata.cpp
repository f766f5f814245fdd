#include "app/jdbc/metadata.hpp"

#include "app/jdbc/types.hpp"

namespace volley::jdbc {
namespace {

constexpr const char* schemas_query =
    "SELECT SCHEMA_NAME AS TABLE_SCHEM, CATALOG_NAME AS TABLE_CAT FROM INFORMATION_SCHEMA.SCHEMATA";

constexpr const char* tables_query =
    R"(SELECT TABLE_CATALOG AS TABLE_CAT, TABLE_SCHEMA AS TABLE_SCHEM, TABLE_NAME, TABLE_TYPE, no_text AS REMARKS,
  no_text AS TYPE_CAT, no_text AS TYPE_SCHEM, no_text AS TYPE_NAME, no_text AS SELF_REFERENCING_COL_NAME,
  no_text AS REF_GENERATION
FROM (SELECT *, CAST(NULL AS VARCHAR) AS no_text FROM INFORMATION_SCHEMA.TABLES))";

constexpr const char* columns_query =
    R"(SELECT TABLE_CATALOG AS TABLE_CAT, TABLE_SCHEMA AS TABLE_SCHEM, TABLE_NAME, COLUMN_NAME,
  CAST(JDBC_TYPE AS INTEGER) AS DATA_TYPE, DATA_TYPE AS TYPE_NAME,
  CAST(COALESCE(NUMERIC_PRECISION, -1) AS INTEGER) AS COLUMN_SIZE, no_number AS BUFFER_LENGTH,
  CAST(NUMERIC_SCALE AS INTEGER) AS DECIMAL_DIGITS, CAST(NUMERIC_PRECISION_RADIX AS INTEGER) AS NUM_PREC_RADIX,
  CASE IS_NULLABLE WHEN 'YES' THEN 1 ELSE 0 END AS "NULLABLE", no_text AS REMARKS, no_text AS COLUMN_DEF,
  no_number AS SQL_DATA_TYPE, no_number AS SQL_DATETIME_SUB, no_number AS CHAR_OCTET_LENGTH,
  CAST(ORDINAL_POSITION AS INTEGER) AS ORDINAL_POSITION, IS_NULLABLE, no_text AS SCOPE_CATALOG,
  no_text AS SCOPE_SCHEMA, no_text AS SCOPE_TABLE, no_number AS SOURCE_DATA_TYPE, 'NO' AS IS_AUTOINCREMENT,
  'NO' AS IS_GENERATEDCOLUMN
FROM (SELECT *, CAST(NULL AS VARCHAR) AS no_text, CAST(NULL AS INTEGER) AS no_number
      FROM INFORMATION_SCHEMA.COLUMNS))";

/// The rows of `all` that the call's filters let through.
sql_request filtered(const json& call, std::string_view all, std::string_view order) {
  sql_request request{.text = fmt::format("SELECT * FROM ({}) WHERE TRUE", all)};
  const auto add = [&](std::string_view member, std::string_view condition) {
    if (const json* wanted = call.find(member)) {
      request.text += fmt::format(" AND {}", condition);
      request.parameters.push_back(parameter_of(json::object{{"type", "OBJECT"}, {"value", *wanted}}));
    }
  };
  add("catalog", "TABLE_CAT = ?");
  add("schemaPattern", R"(TABLE_SCHEM LIKE ? ESCAPE '\')");
  add("tableNamePattern", R"(TABLE_NAME LIKE ? ESCAPE '\')");
  add("columnNamePattern", R"(COLUMN_NAME LIKE ? ESCAPE '\')");
  add("typeList", "SCALAR_IN_ARRAY(TABLE_TYPE, ?)");
  request.text += fmt::format(" ORDER BY {}", order);
  return request;
}

} // namespace

std::optional<sql_request> metadata_query(const json& call) {
  const std::string& kind = call.at("request").text();
  if (kind == "getCatalogs")
    return sql_request{
        "SELECT DISTINCT CATALOG_NAME AS TABLE_CAT FROM INFORMATION_SCHEMA.SCHEMATA ORDER BY 1"};
  if (kind == "getTableTypes")
    return sql_request{"SELECT * FROM (VALUES ('SYSTEM_TABLE'), ('TABLE')) AS t (TABLE_TYPE) ORDER BY 1"};
  if (kind == "getTypeInfo")
    return sql_request{type_info_query()};
  if (kind == "getSchemas") {
    sql_request request = filtered(call, schemas_query, "TABLE_SCHEM");
    request.text =
        fmt::format("SELECT TABLE_SCHEM, TABLE_CAT AS TABLE_CATALOG FROM ({}) ORDER BY 1", request.text);
    return request;
  }
  if (kind == "getTables")
    return filtered(call, tables_query, "TABLE_TYPE, TABLE_SCHEM, TABLE_NAME");
  if (kind == "getColumns")
    return filtered(call, columns_query, "TABLE_SCHEM, TABLE_NAME, ORDINAL_POSITION");
  return std::nullopt;
}

} // namespace volley::jdbc
