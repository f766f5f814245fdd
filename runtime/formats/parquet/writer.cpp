#include "runtime/formats/parquet/writer.hpp"

#include "runtime/columns/gather.hpp"
#include "runtime/formats/parquet/chunk_writer.hpp"
#include "runtime/text/numbers.hpp"

namespace volley::parquet {
namespace {

using element = thrift::SchemaElement;

constexpr size_t max_group_rows = size_t{128} << 10U;
constexpr size_t max_group_bytes = size_t{16} << 20U;

void set_millis_in_utc(thrift::Time& time) {
  time.is_in_utc = true;
  time.unit.__isset.millis = true;
}

/// Gives both the annotation and its older form, and answers with the physical type.
physical_type annotate(element& node, const data_type& type) {
  thrift::LogicalType& logical = node.logical_type;
  const auto mark = [&](converted_type converted, physical_type physical) {
    node.__isset.logical_type = true;
    node.__set_converted_type(number_of(converted));
    return physical;
  };
  switch (type.kind()) {
  case type_kind::boolean:
    return physical_type::boolean;
  case type_kind::float32:
    return physical_type::float32;
  case type_kind::float64:
    return physical_type::float64;
  case type_kind::decimal:
    logical.__isset.decimal = true;
    node.__set_scale(logical.decimal.scale = type.scale());
    node.__set_precision(logical.decimal.precision = max_decimal_scale);
    return mark(converted_type::decimal, physical_type::int64);
  case type_kind::text:
    logical.__isset.text = true;
    return mark(converted_type::text, physical_type::bytes);
  case type_kind::json:
    logical.__isset.json = true;
    return mark(converted_type::json, physical_type::bytes);
  case type_kind::binary:
  case type_kind::sketch:
    return physical_type::bytes;
  case type_kind::date:
    logical.__isset.date = true;
    return mark(converted_type::date, physical_type::int32);
  case type_kind::time:
    logical.__isset.time = true;
    set_millis_in_utc(logical.time);
    return mark(converted_type::time_millis, physical_type::int32);
  case type_kind::timestamp:
    logical.__isset.timestamp = true;
    set_millis_in_utc(logical.timestamp);
    return mark(converted_type::timestamp_millis, physical_type::int64);
  default:
    return physical_type::int64;
  }
}

element node_named(std::string name, repetition repeats) {
  element node;
  node.name = std::move(name);
  node.__set_repetition(number_of(repeats));
  return node;
}

void add_elements(std::vector<element>& schema, const field& added) {
  element& node = schema.emplace_back(node_named(added.name, repetition::optional));
  if (added.type.physical_layout() == layout::lists) {
    node.__isset.logical_type = node.logical_type.__isset.list_of = true;
    node.__set_converted_type(number_of(converted_type::list));
    node.__set_child_count(1);
    schema.emplace_back(node_named("list", repetition::repeated)).__set_child_count(1);
    add_elements(schema, {"element", added.type.element()});
  } else if (added.type.physical_layout() == layout::structs) {
    node.__set_child_count(static_cast<int32_t>(added.type.fields().size()));
    for (const field& member : added.type.fields())
      add_elements(schema, member);
  } else {
    node.__set_physical_type(number_of(annotate(node, added.type)));
  }
}

/// Parquet's dates belong to no zone.
column as_local_times(const column& instants, const time_zone& zone) {
  buffer<int64_t> local{instants.size()};
  std::ranges::transform(instants.integers(), local.data(),
                         [&](int64_t instant) { return zone.to_local(instant); });
  return column::of_integers(local.share(), instants.nulls());
}

/// Holds rows until they make a row group.
class writer final : public file_writer {
public:
  writer(file output, std::span<const field> columns, time_zone zone)
      : output_{std::move(output)}, zone_{zone} {
    footer_.version = 1;
    footer_.__set_created_by("Volley");
    footer_.schema.emplace_back().name = "schema";
    footer_.schema.back().__set_child_count(static_cast<int32_t>(columns.size()));
    for (const field& each : columns)
      add_elements(footer_.schema, each);
    columns_ = read_schema(footer_.schema);
    footer_.__isset.column_orders = true;
    footer_.column_orders.resize(columns_.back().first_leaf + columns_.back().leaf_count);
    for (thrift::ColumnOrder& order : footer_.column_orders)
      order.__isset.by_type = true;
    bytes_.append(file_mark);
  }

  void append(const batch& rows) override {
    held_.push_back(rows);
    held_rows_ += rows.rows;
    held_bytes_ += rows.size_bytes();
    if (held_rows_ >= max_group_rows || held_bytes_ >= max_group_bytes)
      write_group();
  }

  void finish() override {
    if (held_rows_ > 0)
      write_group();
    const size_t start = bytes_.size();
    append_message(bytes_, footer_);
    const auto footer_bytes = static_cast<uint32_t>(bytes_.size() - start);
    std::memcpy(bytes_.extend(sizeof footer_bytes), &footer_bytes, sizeof footer_bytes);
    bytes_.append(file_mark);
    flush();
    output_.sync();
  }

private:
  void write_group() {
    thrift::RowGroup& group = footer_.row_groups.emplace_back();
    group.row_count = static_cast<int64_t>(held_rows_);
    footer_.row_count += group.row_count;
    for (size_t index = 0; index < columns_.size(); ++index) {
      std::vector<column> parts;
      for (batch& rows : held_)
        parts.push_back(std::move(rows.columns[index]));
      std::vector<leaf_entries> leaves = take_apart(columns_[index], concatenate(parts));
      leaf_entries* next = leaves.data();
      write_chunks(columns_[index], {columns_[index].name}, next, group);
    }
    held_.clear();
    held_rows_ = held_bytes_ = 0;
  }

  void write_chunks(const shape& node, std::vector<std::string> path, leaf_entries*& next,
                    thrift::RowGroup& group) {
    if (node.kind == shape::form::single) {
      if (node.values.means == meaning::date)
        next->values = as_local_times(next->values, zone_);
      thrift::ColumnChunk& chunk = group.chunks.emplace_back();
      chunk.__set_metadata(write_chunk(*next++, node.values, written_bytes_, bytes_));
      chunk.metadata.path = std::move(path);
      group.uncompressed_bytes += chunk.metadata.uncompressed_bytes;
      flush();
      return;
    }
    if (node.kind == shape::form::list)
      path.emplace_back("list");
    path.emplace_back();
    for (const shape& child : node.children) {
      path.back() = child.name;
      write_chunks(child, path, next, group);
    }
  }

  void flush() {
    output_.append(bytes_.span());
    written_bytes_ += bytes_.size();
    bytes_.clear();
  }

  file output_;
  time_zone zone_;
  thrift::FileMetadata footer_;
  std::vector<shape> columns_;
  std::vector<batch> held_;
  size_t held_rows_ = 0;
  size_t held_bytes_ = 0;
  buffer<char> bytes_;
  uint64_t written_bytes_ = 0;
};

} // namespace

std::unique_ptr<file_writer> make_writer(file output, std::span<const field> columns, time_zone zone) {
  return std::make_unique<writer>(std::move(output), columns, zone);
}

} // namespace volley::parquet
