#include "runtime/storage/table.hpp"

#include "runtime/columns/serialization.hpp"
#include "runtime/frames/message.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/storage/column_totals.hpp"
#include "runtime/storage/json_leaves.hpp"
#include "schema/segment.capnp.h"

#include <algorithm>
#include <map>

namespace volley {
namespace {

template <class Column>
const Column* find_named(const std::vector<Column>& columns, std::string_view name) {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

} // namespace

const column_summary* segment_summary::find_column(std::string_view name) const {
  return find_named(columns, name);
}

const table_column* table::find_column(std::string_view column_name) const {
  return find_named(columns, column_name);
}

std::string serialize(const segment_summary& summary) {
  capnp::MallocMessageBuilder message;
  auto root = message.initRoot<schema::SegmentSummary>();
  root.setFile(as_text(summary.file));
  write(summary.interval, root.initInterval());
  root.setRows(summary.rows);
  root.setFileBytes(summary.file_bytes);
  auto columns = root.initColumns(summary.columns.size());
  for (unsigned position = 0; position < columns.size(); ++position) {
    const column_summary& described = summary.columns[position];
    auto output = columns[position];
    output.setName(as_text(described.name));
    write(described.type, output.initType());
    output.setNullRows(described.null_rows);
    write(described.min, output.initMin());
    write(described.max, output.initMax());
    output.setValues(described.values);
    output.setDictionaryEntries(described.dictionary_entries);
    output.setPlainBytes(described.plain_bytes);
    output.setDistinctSketch(as_data(described.distinct_sketch));
  }
  const shared_array<char> bytes = flatten_message(message.getSegmentsForOutput());
  return {bytes.begin(), bytes.end()};
}

segment_summary parse_segment_summary(std::string_view message) {
  const buffer<char> aligned{std::span{message}};
  const auto reader = open_message(aligned.span());
  const auto root = reader->getRoot<schema::SegmentSummary>();
  segment_summary summary{.file = root.getFile(),
                          .interval = read(root.getInterval()),
                          .rows = root.getRows(),
                          .file_bytes = root.getFileBytes()};
  for (const auto input : root.getColumns())
    summary.columns.push_back({.name = std::string{view_of(input.getName())},
                               .type = read(input.getType()),
                               .null_rows = input.getNullRows(),
                               .min = read(input.getMin()),
                               .max = read(input.getMax()),
                               .values = input.getValues(),
                               .dictionary_entries = input.getDictionaryEntries(),
                               .plain_bytes = input.getPlainBytes(),
                               .distinct_sketch = std::string{view_of(input.getDistinctSketch())}});
  return summary;
}

table describe_table(std::string name, std::vector<table_segment> segments) {
  table described{.name = std::move(name), .segments = std::move(segments)};
  std::vector<column_totals> totals;
  std::map<std::string_view, size_t> positions;
  for (const table_segment& part : described.segments) {
    described.rows += part.summary->rows;
    for (const column_summary& stored : part.summary->columns) {
      if (json_leaves::is_hidden(stored.name))
        continue;
      const auto [entry, is_new] = positions.try_emplace(stored.name, totals.size());
      if (is_new)
        totals.emplace_back();
      totals[entry->second].add(stored, part.summary->rows);
    }
  }
  for (column_totals& total : totals)
    described.columns.push_back(total.finish(described.rows));
  std::ranges::stable_sort(described.segments, {},
                           [](const table_segment& part) { return part.summary->interval.start; });
  return described;
}

} // namespace volley
