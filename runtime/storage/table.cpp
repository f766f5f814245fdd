#include "runtime/storage/table.hpp"

#include "runtime/columns/serialization.hpp"
#include "runtime/frames/message.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/storage/distinct_sketch.hpp"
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

/// The type that loses nothing of either.
data_type least_restrictive(const data_type& left, const data_type& right) {
  if (left == right)
    return left;
  if (left.is_numeric() && right.is_numeric())
    return type_kind::float64;
  if (left.kind() == type_kind::json || right.kind() == type_kind::json)
    return type_kind::json;
  if (left.kind() == type_kind::list || right.kind() == type_kind::list) {
    const auto element_of = [](const data_type& type) {
      return type.physical_layout() == layout::lists ? type.element() : type;
    };
    return data_type::list_of(least_restrictive(element_of(left), element_of(right)));
  }
  return left.is_multi_value() || right.is_multi_value() ? data_type::multi_value() : type_kind::text;
}

/// Sums up one column over the segments that have it.
class column_totals {
public:
  void add(const column_summary& part, uint64_t segment_rows) {
    if (rows_ == 0)
      total_ = {.name = part.name, .type = part.type, .rankable = true};
    rows_ += segment_rows;
    total_.rankable = total_.rankable && part.type.kind() == type_kind::text;
    has_bounds_ = has_bounds_ && part.type.kind() == total_.type.kind() &&
                  (part.null_rows == segment_rows || (!part.min.is_null() && !part.max.is_null()));
    total_.type = least_restrictive(total_.type, part.type);
    total_.null_rows += part.null_rows;
    total_.values += part.values;
    total_.dictionary_entries += part.dictionary_entries;
    total_.plain_bytes += part.plain_bytes;
    most_entries_ = std::max(most_entries_, part.dictionary_entries);
    distinct_sketch::merge(sketch_, part.distinct_sketch);
    if (has_bounds_ && !part.min.is_null())
      widen_bounds(part);
  }

  table_column finish(uint64_t table_rows) {
    total_.null_rows += table_rows - rows_;
    total_.distinct_values =
        std::min(std::max(distinct_sketch::estimate(sketch_), static_cast<double>(most_entries_)),
                 static_cast<double>(total_.values));
    if (!has_bounds_)
      total_.min = total_.max = {};
    return std::move(total_);
  }

private:
  void widen_bounds(const column_summary& part) {
    if (total_.min.is_null() || compare(part.min, total_.min) < 0)
      total_.min = part.min;
    if (compare(part.max, total_.max) > 0)
      total_.max = part.max;
  }

  table_column total_;
  uint64_t rows_ = 0;
  uint64_t most_entries_ = 0;
  bool has_bounds_ = true;
  std::string sketch_;
};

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
