#pragma once

#include "sql/compiler.hpp"

/// Tables whose rows are known while a statement is planned: metadata and lookups.
namespace volley::binding {

struct listed_table {
  std::vector<field> columns;
  std::vector<value::list> rows;
};

/// A name that ends in `#` is a BIGINT, and any other a VARCHAR.
std::vector<field> columns_named(std::initializer_list<std::string_view> names);

/// A table of the schema `INFORMATION_SCHEMA`, `sys` or `lookup`.
std::optional<listed_table> find_listed_table(std::string_view schema, const std::string& name,
                                              const planning_environment& environment);

/// Every table, as `schema.name`.
std::vector<std::string> qualified_table_names(const planning_environment& environment);

/// The answer to SHOW TABLES.
listed_table list_tables(const catalog_snapshot& catalog);
/// The answer to DESCRIBE.
listed_table list_columns(const std::vector<field>& columns);

plan plan_of(listed_table listed, column_ids& ids);

} // namespace volley::binding
