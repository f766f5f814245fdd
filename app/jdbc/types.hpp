#pragma once

#include "runtime/json/json.hpp"
#include "sql/compiler.hpp"

/// Columns and parameters as Avatica spells them.
namespace volley::jdbc {

json signature_of(const std::string& sql, size_t parameter_count, std::span<const field> columns);

/// Of a `TypedValue`. Its times are those of a wall clock.
sql_parameter parameter_of(const json& typed_value);

/// The query that answers `getTypeInfo`.
std::string type_info_query();

} // namespace volley::jdbc
