#include "sql/binder/listed_tables.hpp"

#include "sql/binder/function_names.hpp"

#include <algorithm>
#include <array>

namespace volley::binding {
namespace {

constexpr const char* druid = "druid";
constexpr const char* information_schema = "INFORMATION_SCHEMA";

const char* yes_or_no(bool truth) {
  return truth ? "YES" : "NO";
}

struct type_description {
  std::string name;
  int64_t jdbc_type = 0;
  value precision;
};

type_description describe(const data_type& type) {
  constexpr int64_t jdbc_other = 1111;
  switch (type.kind()) {
  case type_kind::boolean:
    return {"BOOLEAN", 16};
  case type_kind::integer:
    return {"INTEGER", 4, 10};
  case type_kind::bigint:
    return {"BIGINT", -5, 19};
  case type_kind::float32:
    return {"FLOAT", 6, 15};
  case type_kind::float64:
    return {"DOUBLE", 8, 15};
  case type_kind::text:
    return {"VARCHAR", 12};
  case type_kind::date:
    return {"DATE", 91};
  case type_kind::timestamp:
    return {"TIMESTAMP", 93};
  case type_kind::list:
    return {"ARRAY", 2003};
  case type_kind::json:
    return {"COMPLEX<json>", jdbc_other};
  case type_kind::sketch:
    return {"COMPLEX<" + type.sketch_name() + ">", jdbc_other};
  default:
    return {type.sql_name(), jdbc_other};
  }
}

struct known_table {
  std::string schema;
  std::string name;
  std::vector<field> columns;
};

std::vector<known_table> all_tables(const planning_environment& environment);

using row_list = std::vector<value::list>;

row_list schema_rows(const planning_environment& /*environment*/) {
  row_list rows;
  for (const char* schema : {information_schema, druid, "lookup", "sys", "view"})
    rows.push_back({druid, schema, {}, {}, {}, {}, {}});
  return rows;
}

row_list table_rows(const planning_environment& environment) {
  row_list rows;
  for (const known_table& known : all_tables(environment)) {
    const bool is_lookup = known.schema == "lookup";
    rows.push_back({druid, known.schema, known.name,
                    known.schema == druid || is_lookup ? "TABLE" : "SYSTEM_TABLE", yes_or_no(is_lookup),
                    yes_or_no(is_lookup)});
  }
  return rows;
}

row_list column_rows(const planning_environment& environment) {
  row_list rows;
  for (const known_table& known : all_tables(environment)) {
    int64_t position = 0;
    for (const auto& [name, type] : known.columns) {
      const type_description described = describe(type);
      const auto only_if = [](bool applies, const value& content) { return applies ? content : value{}; };
      const bool is_text = type.kind() == type_kind::text;
      rows.push_back({druid,
                      known.schema,
                      known.name,
                      name,
                      ++position,
                      "",
                      yes_or_no(name != time_column),
                      described.name,
                      {},
                      {},
                      described.precision,
                      only_if(type.is_numeric(), 10),
                      only_if(type.is_integral(), 0),
                      only_if(type.is_temporal(), 3),
                      only_if(is_text, "UTF-8"),
                      {},
                      described.jdbc_type});
    }
  }
  return rows;
}

row_list routine_rows(const planning_environment& /*environment*/) {
  row_list rows;
  for (const auto& [name, usage, aggregates] : list_routines())
    rows.push_back({druid, information_schema, name, "FUNCTION", yes_or_no(aggregates),
                    usage.empty() ? value{} : usage});
  return rows;
}

struct information_table {
  std::string name;
  std::vector<field> columns;
  row_list (*list_rows)(const planning_environment&);
};

std::vector<information_table> information_tables() {
  return {{"COLUMNS",
           columns_named({"TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME", "COLUMN_NAME", "ORDINAL_POSITION#",
                          "COLUMN_DEFAULT", "IS_NULLABLE", "DATA_TYPE", "CHARACTER_MAXIMUM_LENGTH",
                          "CHARACTER_OCTET_LENGTH", "NUMERIC_PRECISION#", "NUMERIC_PRECISION_RADIX#",
                          "NUMERIC_SCALE#", "DATETIME_PRECISION#", "CHARACTER_SET_NAME", "COLLATION_NAME",
                          "JDBC_TYPE#"}),
           column_rows},
          {"ROUTINES",
           columns_named({"ROUTINE_CATALOG", "ROUTINE_SCHEMA", "ROUTINE_NAME", "ROUTINE_TYPE",
                          "IS_AGGREGATOR", "SIGNATURES"}),
           routine_rows},
          {"SCHEMATA",
           columns_named({"CATALOG_NAME", "SCHEMA_NAME", "SCHEMA_OWNER", "DEFAULT_CHARACTER_SET_CATALOG",
                          "DEFAULT_CHARACTER_SET_SCHEMA", "DEFAULT_CHARACTER_SET_NAME", "SQL_PATH"}),
           schema_rows},
          {"TABLES",
           columns_named(
               {"TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME", "TABLE_TYPE", "IS_JOINABLE", "IS_BROADCAST"}),
           table_rows}};
}

std::vector<known_table> all_tables(const planning_environment& environment) {
  std::vector<known_table> tables;
  for (const std::string& name : environment.catalog->table_names()) {
    const std::shared_ptr<const table> stored = environment.catalog->find_table(name);
    tables.push_back({druid, name});
    for (const table_column& column : stored->columns)
      tables.back().columns.push_back({column.name, column.type});
  }
  for (information_table& own : information_tables())
    tables.push_back({information_schema, std::move(own.name), std::move(own.columns)});
  if (environment.lookup_names)
    for (const std::string& name : environment.lookup_names())
      tables.push_back({"lookup", name, columns_named({"k", "v"})});
  for (const system_table& offered : environment.system_tables)
    tables.push_back({"sys", offered.name, offered.columns});
  return tables;
}

} // namespace

std::vector<field> columns_named(std::initializer_list<std::string_view> names) {
  std::vector<field> columns;
  for (const std::string_view name : names) {
    const bool is_number = name.ends_with('#');
    columns.push_back(
        {std::string{name.substr(0, name.find('#'))}, is_number ? type_kind::bigint : type_kind::text});
  }
  return columns;
}

std::optional<listed_table> find_listed_table(std::string_view schema, const std::string& name,
                                              const planning_environment& environment) {
  for (const information_table& own : information_tables())
    if (schema == information_schema && own.name == name)
      return listed_table{own.columns, own.list_rows(environment)};
  for (const system_table& offered : environment.system_tables)
    if (schema == "sys" && offered.name == name)
      return listed_table{offered.columns, offered.list_rows()};
  const auto entries =
      schema == "lookup" && environment.find_lookup ? environment.find_lookup(name) : std::nullopt;
  if (!entries)
    return std::nullopt;
  listed_table listed{.columns = columns_named({"k", "v"})};
  for (const auto& [key, content] : *entries)
    listed.rows.push_back({key, content});
  return listed;
}

std::vector<std::string> qualified_table_names(const planning_environment& environment) {
  std::vector<std::string> names;
  for (const known_table& known : all_tables(environment))
    names.push_back(known.schema + "." + known.name);
  return names;
}

listed_table list_tables(const catalog_snapshot& catalog) {
  listed_table listed{.columns = columns_named({"TABLE_SCHEMA", "TABLE_NAME"})};
  for (const std::string& name : catalog.table_names())
    listed.rows.push_back({druid, name});
  return listed;
}

listed_table list_columns(const std::vector<field>& columns) {
  listed_table listed{.columns = columns_named({"COLUMN_NAME", "DATA_TYPE", "IS_MULTI_VALUE"})};
  for (const auto& [name, type] : columns)
    listed.rows.push_back({name, type.kind() == type_kind::list ? type.sql_name() : describe(type).name,
                           yes_or_no(type.is_multi_value())});
  return listed;
}

plan plan_of(listed_table listed, column_ids& ids) {
  logical::values rows{.rows = std::move(listed.rows)};
  for (const auto& [name, type] : listed.columns)
    rows.columns.push_back(ids.make(type, name));
  return rows;
}

} // namespace volley::binding
