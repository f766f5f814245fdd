#include "runtime/catalog/storage_guard.hpp"

#include "runtime/catalog/documents.hpp"

namespace volley {
namespace {

constexpr std::string_view storage_kind = "deep storage";
constexpr std::string_view mark_name = "mark";

bool depends_on_storage(database& reader) {
  return !reader.query("SELECT 1 FROM segments LIMIT 1").empty() ||
         !reader
              .query("SELECT 1 FROM tasks WHERE state = $1 AND unswept_folder IS NOT NULL",
                     {static_cast<int64_t>(task_state::running)})
              .empty();
}

/// Returns the mark that the catalog keeps afterwards.
std::string offer_mark(catalog& tables, std::string offered) {
  tables.write([&](database& writer) {
    if (const auto kept = read_document(writer, storage_kind, mark_name); kept && depends_on_storage(writer))
      offered = *kept;
    else
      write_document(writer, storage_kind, mark_name, offered);
  });
  return offered;
}

bool has_mark(deep_storage& storage, const std::string& mark) {
  return storage.list(deep_storage::marks_folder).contains(mark);
}

} // namespace

void storage_guard::check(catalog& tables) {
  const std::scoped_lock lock{mutex_};
  std::optional<std::string> kept;
  tables.read([&](database& reader) { kept = read_document(reader, storage_kind, mark_name); });
  if (kept == seen_mark_)
    return;
  deep_storage& storage = tables.storage();
  if (!kept || !has_mark(storage, *kept)) {
    const std::string offered = storage.marks().at(0);
    if (!storage.is_remote()) // Whoever made it may not have synced it yet.
      storage.store(deep_storage::marks_folder);
    kept = offer_mark(tables, offered);
    if (!has_mark(storage, *kept))
      throw query_error{error_category::runtime_failure,
                        "This is not the catalog's deep storage, which holds the empty file [{}].", *kept}
          .hint("Give every process the same --deep-storage. When moving the segments, move that file too.");
  }
  seen_mark_ = *kept;
}

} // namespace volley
