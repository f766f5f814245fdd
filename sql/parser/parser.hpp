#pragma once

#include "sql/parser/syntax.hpp"

#include <string_view>

namespace volley {

/// Parses any number of SET statements and then one other. A fault names its line and column. `dialect_name`
/// is the context's `sqlDialect`, which a SET can change.
syntax::statement parse_statement(std::string_view sql, const value& dialect_name = {});

/// A SQL type name, such as `BIGINT ARRAY`.
data_type parse_sql_type(std::string_view name);

/// Drill's `inline=(a INT, b VARCHAR)`.
std::vector<field> parse_inline_schema(std::string_view text);

/// One of Druid's own type names, such as `long`, `ARRAY<STRING>` or `COMPLEX<json>`.
data_type parse_native_type(std::string_view name);

} // namespace volley
