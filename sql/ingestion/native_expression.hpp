#pragma once

#include "sql/ingestion/sql_term.hpp"

namespace volley::native {

/// Translates Druid's native expression language, as in `concat('a', "name")`.
sql_term translate_expression(std::string_view text, const field_reader& read_field);

/// A call of one of that language's functions.
sql_term translate_call(const std::string& name, const std::vector<sql_term>& arguments);

/// Text and numbers meet as text if `prefers_text`, and otherwise as doubles.
data_type common_type_of(const std::vector<sql_term>& terms, bool prefers_text);

} // namespace volley::native
