#include "runtime/upkeep/backup.hpp"

#include <array>
#include <filesystem>
#include <future>

namespace volley {
namespace {

namespace fs = std::filesystem;

struct copied_relation {
  const char* select;
  const char* insert;
  int blob_column = -1;
};

constexpr size_t segments_relation = 0;
constexpr size_t summary_column = 7;
constexpr size_t tables_relation = 1;
constexpr std::array relations{
    copied_relation{"SELECT * FROM segments WHERE file IN (SELECT file FROM spans WHERE hidden_time IS NULL)",
                    "INSERT INTO segments VALUES ($1, $2, $3, $4, $5, $6, $7, $8)", summary_column},
    copied_relation{
        "SELECT * FROM data_tables WHERE name IN (SELECT table_name FROM spans WHERE hidden_time IS NULL)",
        "INSERT INTO data_tables VALUES ($1, $2, $3)"},
    copied_relation{"SELECT table_name, file, start_time, end_time, added_version FROM spans WHERE "
                    "hidden_version IS NULL",
                    "INSERT INTO spans VALUES ($1, $2, $3, $4, $5, NULL, NULL)"},
    copied_relation{"SELECT table_name, file, start_time, end_time, added_version, hidden_version FROM spans "
                    "WHERE hidden_version IS NOT NULL AND hidden_time IS NULL",
                    "INSERT INTO spans VALUES ($1, $2, $3, $4, $5, $6, NULL)"},
    copied_relation{"SELECT * FROM append_keys", "INSERT INTO append_keys VALUES ($1, $2, $3, $4, $5)", 1},
    copied_relation{"SELECT * FROM stream_offsets", "INSERT INTO stream_offsets VALUES ($1, $2, $3, $4)"},
    copied_relation{"SELECT * FROM documents",
                    "INSERT INTO documents VALUES ($1, $2, $3) ON CONFLICT DO NOTHING"},
    copied_relation{"SELECT version FROM catalog_state", "UPDATE catalog_state SET version = $1"},
};

void insert_row(database& writer, const copied_relation& relation, const database::row& cells) {
  std::vector<database::argument> arguments;
  for (const value& cell : cells) {
    if (cell.is_integer())
      arguments.emplace_back(cell.integer());
    else if (static_cast<int>(arguments.size()) == relation.blob_column)
      arguments.emplace_back(blob{cell.text()});
    else
      arguments.emplace_back(std::string_view{cell.text()});
  }
  writer.run(relation.insert, arguments);
}

void require_empty(database& target) {
  if (!target.query("SELECT 1 FROM data_tables LIMIT 1").empty())
    throw query_error{error_category::conflict, "The place to copy to already holds tables."}.hint(
        "Name a new data folder, or an empty database.");
}

void copy_segment(const segment_summary& segment, deep_storage& source, deep_storage& target) {
  const auto held = source.fetch({&segment.file, 1});
  const fs::path from = fs::path{source.local_folder()} / segment.file;
  const fs::path to = fs::path{target.local_folder()} / segment.file;
  make_folder(to.parent_path());
  std::error_code failure;
  fs::copy_file(from, to, fs::copy_options::overwrite_existing, failure);
  if (failure || fs::file_size(to) != segment.file_bytes)
    throw query_error{error_category::runtime_failure, "Cannot copy [{}] to [{}]: {}.", from.string(),
                      to.string(), failure ? failure.message() : "its size is not the one in the catalog"};
}

void copy_segments(std::span<const segment_summary> segments, deep_storage& source, deep_storage& target) {
  std::multimap<std::string, const segment_summary*> by_folder;
  for (const segment_summary& segment : segments)
    by_folder.emplace(fs::path{segment.file}.parent_path(), &segment);
  for (auto next = by_folder.begin(); next != by_folder.end();) {
    const std::string& folder = next->first;
    for (; next != by_folder.end() && next->first == folder; ++next)
      copy_segment(*next->second, source, target);
    target.store(folder);
  }
}

} // namespace

copy_totals copy_catalog(catalog& source, catalog& target) {
  target.write(require_empty);
  target.check_storage(); // It now has a mark of its own, which that of the source does not replace.
  const auto pinned =
      source.snapshot(); // The lease names it, and so protects all that is listed from now on.
  source.renew_lease();
  std::array<std::vector<database::row>, relations.size()> contents;
  source.read([&](database& reader) {
    for (size_t index = 0; index < relations.size(); ++index)
      contents.at(index) = reader.query(relations.at(index).select);
  });

  std::vector<segment_summary> segments;
  copy_totals totals{.tables = contents[tables_relation].size(),
                     .segments = contents[segments_relation].size()};
  for (const database::row& cells : contents[segments_relation])
    totals.bytes += segments.emplace_back(parse_segment_summary(cells[summary_column].text())).file_bytes;
  auto copying =
      std::async(std::launch::async, [&] { copy_segments(segments, source.storage(), target.storage()); });
  while (copying.wait_for(source.renewal_interval()) == std::future_status::timeout)
    source.renew_lease();
  copying.get();

  target.write([&](database& writer) {
    require_empty(writer);
    for (size_t index = 0; index < relations.size(); ++index)
      for (const database::row& cells : contents.at(index))
        insert_row(writer, relations.at(index), cells);
  });
  return totals;
}

} // namespace volley
