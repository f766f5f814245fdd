#pragma once

#include "runtime/catalog/catalog.hpp"
#include "runtime/expressions/calls.hpp"
#include "runtime/json/json.hpp"

/// Named maps from text to text that all brokers share, each kept as Druid's spec of type `map`.
namespace volley {

/// In order.
std::vector<std::string> lookup_names(catalog& tables);
std::optional<json> find_lookup_spec(catalog& tables, std::string_view name);
std::optional<lookup_entries> find_lookup_entries(catalog& tables, std::string_view name);

/// Saves all of the specs or none. One that changes a lookup needs a version that sorts after the old one.
void save_lookups(catalog& tables, const json::object& specs_by_name);
/// False if there was none.
bool erase_lookup(catalog& tables, std::string_view name);

} // namespace volley
