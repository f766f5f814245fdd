#include "runtime/catalog/documents.hpp"

namespace volley {

std::map<std::string, std::string> read_documents(catalog& tables, std::string_view kind) {
  std::map<std::string, std::string> documents;
  tables.read([&](database& reader) {
    for (const database::row& found :
         reader.query("SELECT name, content FROM documents WHERE kind = $1", {kind}))
      documents.emplace(found[0].text(), found[1].text());
  });
  return documents;
}

std::optional<std::string> read_document(database& reader, std::string_view kind, std::string_view name) {
  const auto found =
      reader.query("SELECT content FROM documents WHERE kind = $1 AND name = $2", {kind, name});
  return found.empty() ? std::nullopt : std::optional{found[0][0].text()};
}

void write_document(catalog& tables, std::string_view kind, std::string_view name, std::string_view content) {
  tables.write([&](database& writer) { write_document(writer, kind, name, content); });
}

void write_document(database& writer, std::string_view kind, std::string_view name,
                    std::string_view content) {
  writer.execute(
      "INSERT INTO documents VALUES ($1, $2, $3) ON CONFLICT (kind, name) DO UPDATE SET content = $3",
      {kind, name, content});
}

bool erase_document(catalog& tables, std::string_view kind, std::string_view name) {
  bool was_there = false;
  tables.write([&](database& writer) {
    was_there = !writer.query("DELETE FROM documents WHERE kind = $1 AND name = $2 RETURNING 1", {kind, name})
                     .empty();
  });
  return was_there;
}

} // namespace volley
