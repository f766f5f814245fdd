#pragma once

#include "sql/ingestion/sql_term.hpp"

namespace volley::native {

/// Translates one of Druid's native filters into a SQL condition.
std::string translate_filter(const json& filter, const field_reader& read_field);

/// That `time` lies in one of some ISO 8601 intervals.
std::string in_intervals(const std::string& time, const std::vector<std::string>& intervals);

} // namespace volley::native
