#pragma once

#include "runtime/json/json.hpp"
#include "sql/compiler.hpp"

/// Druid's native JSON queries. Each is the same as some SELECT.
namespace volley::native {

/// The value of the context's `sqlDialect` for a request whose text is a native query.
inline constexpr const char* query_dialect = "druidNative";

/// A scan gives its columns, and `segmentMetadata` one cell with its whole answer. Any other query gives the
/// start of a row's time bucket as `timestamp`, and then its values, in the order of the answer.
std::string translate_query(const json& query, const planning_environment& environment);

} // namespace volley::native
