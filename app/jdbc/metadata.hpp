#pragma once

#include "runtime/json/json.hpp"
#include "sql/compiler.hpp"

namespace volley::jdbc {

/// The query that answers a request such as `getTables`, with JDBC's columns. Empty for any other request.
std::optional<sql_request> metadata_query(const json& call);

} // namespace volley::jdbc
