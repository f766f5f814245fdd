#pragma once

#include "runtime/catalog/catalog.hpp"
#include "runtime/json/json.hpp"

/// Druid's retention rules. A segment that they drop becomes unused, so it can be restored until it is
/// killed.
namespace volley {

/// Stands for a table's name in the rules that follow every table's own.
inline constexpr std::string_view default_rules_name = "_default";

/// An object with the rules of each table that has any.
json read_retention_rules(catalog& tables);
/// Checks the rules first. An empty array removes them.
void set_retention_rules(catalog& tables, const std::string& table_name, const json& rules);

/// Hides the published segments that the rules drop, and returns how many. It writes only if there are any.
size_t apply_retention_rules(catalog& tables);

} // namespace volley
