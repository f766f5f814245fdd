#pragma once

#include "sql/compiler.hpp"

/// The half of compiling that every front end shares.
namespace volley {

/// Optimizes a query and splits it into stages.
compiled_query plan_query(logical_query query, const query_settings& settings, std::string_view result_format,
                          const planning_environment& environment);

/// The stages as JSON, for EXPLAIN.
std::string explain_stages(const query_plan& stages);

} // namespace volley
