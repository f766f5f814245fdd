#pragma once

#include "runtime/catalog/catalog.hpp"

/// Named pieces of JSON that all brokers share, such as retention rules. `kind` keeps each sort apart.
namespace volley {

std::map<std::string, std::string> read_documents(catalog& tables, std::string_view kind);
/// Within a transaction.
std::optional<std::string> read_document(database& reader, std::string_view kind, std::string_view name);
/// Adds or replaces one.
void write_document(catalog& tables, std::string_view kind, std::string_view name, std::string_view content);
/// The same, within a transaction.
void write_document(database& writer, std::string_view kind, std::string_view name, std::string_view content);
/// False if there was none.
bool erase_document(catalog& tables, std::string_view kind, std::string_view name);

} // namespace volley
