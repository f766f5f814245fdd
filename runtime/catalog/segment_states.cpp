#include "runtime/catalog/segment_states.hpp"

#include <algorithm>

namespace volley {
namespace {

using file_change = std::function<void(database& writer, const std::string& file, int64_t version)>;

size_t change_segments(catalog& tables, const std::string& table_name, segment_use use,
                       const segment_choice& is_chosen, const file_change& change) {
  size_t count = 0;
  tables.write([&](database& writer) {
    segment_records chosen = read_segments(writer, table_name, use);
    std::erase_if(chosen, std::not_fn(is_chosen));
    count = chosen.size();
    if (chosen.empty())
      return;
    const int64_t version = next_version(writer, table_name, tables.now()).number;
    for (const segment_record& segment : chosen)
      change(writer, segment.summary().file, version);
  });
  return count;
}

void give_up_unused_spans(database& writer, const std::string& file, int64_t now) {
  writer.execute("UPDATE spans SET hidden_time = $1 "
                 "WHERE file = $2 AND hidden_version IS NOT NULL AND hidden_time IS NULL",
                 {now, file});
}

} // namespace

segment_choice segments_inside(const time_interval& times) {
  return [times](const segment_record& segment) { return times.covers(segment.summary().interval); };
}

size_t hide_segments(catalog& tables, const std::string& table_name, const segment_choice& is_chosen) {
  const auto hide = [](database& writer, const std::string& file, int64_t version) {
    writer.execute("UPDATE spans SET hidden_version = $1 WHERE file = $2 AND hidden_version IS NULL",
                   {version, file});
  };
  return change_segments(tables, table_name, segment_use::used, is_chosen, hide);
}

size_t restore_segments(catalog& tables, const std::string& table_name, const segment_choice& is_chosen) {
  // The spans are made anew, since snapshots taken in between must still find the old ones hidden.
  const auto restore = [&](database& writer, const std::string& file, int64_t version) {
    writer.execute("INSERT INTO spans (table_name, file, start_time, end_time, added_version) "
                   "SELECT table_name, file, start_time, end_time, $1 FROM spans "
                   "WHERE file = $2 AND hidden_time IS NULL",
                   {version, file});
    give_up_unused_spans(writer, file, tables.now());
  };
  return change_segments(tables, table_name, segment_use::unused, is_chosen, restore);
}

size_t kill_segments(catalog& tables, const std::string& table_name, const segment_choice& is_chosen) {
  const auto kill = [&](database& writer, const std::string& file, int64_t /*version*/) {
    give_up_unused_spans(writer, file, tables.now());
  };
  return change_segments(tables, table_name, segment_use::unused, is_chosen, kill);
}

segment_records unused_segments(catalog& tables, const std::string& table_name) {
  segment_records unused;
  tables.read([&](database& reader) { unused = read_segments(reader, table_name, segment_use::unused); });
  return unused;
}

std::vector<std::string> stored_tables(catalog& tables) {
  std::vector<std::string> names;
  tables.read([&](database& reader) {
    for (const database::row& found :
         reader.query("SELECT DISTINCT table_name FROM spans WHERE hidden_time IS NULL"))
      names.push_back(found[0].text());
  });
  std::ranges::sort(names);
  return names;
}

} // namespace volley
