#pragma once

#include "sql/ingestion/sql_term.hpp"

namespace volley::native {

struct named_term {
  std::string name;
  sql_term term;
};

/// Translates a dimension spec, or a bare name.
named_term translate_dimension(const json& spec, const field_reader& read_field);

/// Applies an `extractionFn`.
sql_term extracted(const json& function, const sql_term& input);

/// That `text` passes a search's `query`.
std::string passes_search(const json& query, const std::string& text);

} // namespace volley::native
