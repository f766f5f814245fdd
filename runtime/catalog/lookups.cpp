#include "runtime/catalog/lookups.hpp"

#include "runtime/base/error.hpp"
#include "runtime/catalog/documents.hpp"

namespace volley {
namespace {

constexpr std::string_view lookup_kind = "lookup";

std::optional<json> stored_lookup(database& reader, std::string_view name) {
  const std::optional<std::string> content = read_document(reader, lookup_kind, name);
  return content ? std::optional{json::parse(*content)} : std::nullopt;
}

/// A key whose value is `null` is as good as missing.
lookup_entries entries_of(const json& spec, std::string_view name) {
  const json& factory = spec.at("lookupExtractorFactory");
  if (const std::string& type = factory.at("type").text(); type != "map")
    throw query_error{error_category::invalid_input,
                      "Lookup [{}] has the type [{}], but only [map] is known.", name, type}
        .hint("Load its rows as a table, and join that.");
  lookup_entries entries;
  for (const auto& [key, found] : factory.at("map").members()) {
    if (found.is_array() || found.is_object())
      throw query_error{error_category::invalid_input, "In lookup [{}], the value of [{}] is not text.", name,
                        key};
    if (!found.is_null())
      entries.emplace_back(key, found.is_text() ? found.text() : found.to_string());
  }
  return entries;
}

void check_succession(const json& old, const json& spec, std::string_view name) {
  const std::string old_version = old.text_or("version", "");
  if (spec != old && spec.text_or("version", "") <= old_version)
    throw query_error{error_category::conflict, "Lookup [{}] already has version [{}].", name, old_version}
        .hint("Give it a version that sorts after that one, as text.");
}

} // namespace

std::vector<std::string> lookup_names(catalog& tables) {
  std::vector<std::string> names;
  tables.read([&](database& reader) {
    for (const database::row& found :
         reader.query("SELECT name FROM documents WHERE kind = $1", {lookup_kind}))
      names.push_back(found[0].text());
  });
  std::ranges::sort(names);
  return names;
}

std::optional<json> find_lookup_spec(catalog& tables, std::string_view name) {
  std::optional<json> spec;
  tables.read([&](database& reader) { spec = stored_lookup(reader, name); });
  return spec;
}

std::optional<lookup_entries> find_lookup_entries(catalog& tables, std::string_view name) {
  const std::optional<json> spec = find_lookup_spec(tables, name);
  return spec ? std::optional{entries_of(*spec, name)} : std::nullopt;
}

void save_lookups(catalog& tables, const json::object& specs_by_name) {
  for (const auto& [name, spec] : specs_by_name)
    entries_of(spec, name);
  tables.write([&](database& writer) {
    for (const auto& [name, spec] : specs_by_name) {
      if (const std::optional<json> old = stored_lookup(writer, name))
        check_succession(*old, spec, name);
      write_document(writer, lookup_kind, name, spec.to_string());
    }
  });
}

bool erase_lookup(catalog& tables, std::string_view name) {
  return erase_document(tables, lookup_kind, name);
}

} // namespace volley
