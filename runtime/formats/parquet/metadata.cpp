#include "runtime/formats/parquet/metadata.hpp"

#include "runtime/formats/input_description.hpp"
#include "runtime/formats/padded_text.hpp"

#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

namespace volley::parquet {
namespace {

using apache::thrift::transport::TMemoryBuffer;
using compact_protocol = apache::thrift::protocol::TCompactProtocolT<TMemoryBuffer>;

/// The footer's size, and the mark.
constexpr size_t trailer_bytes = sizeof(uint32_t) + file_mark.size();
constexpr int32_t max_list_elements = 1 << 20;
constexpr size_t max_footer_mebibytes = 100;

} // namespace

parquet_file::parquet_file(const input_file& source) : source_{source}, file_{open_stored(source)} {
  try {
    read_footer();
    columns_ = read_schema(footer_.schema);
    check_row_groups();
  } catch (const damage& found) {
    throw unreadable_input(source.path, "the footer", found.what());
  }
}

const shape* parquet_file::find_column(std::string_view name) const {
  const auto found = std::ranges::find(columns_, name, &shape::name);
  return found == columns_.end() ? nullptr : &*found;
}

void parquet_file::read(uint64_t offset, size_t count, buffer<char>& output) const {
  output.clear();
  output.resize(count);
  if (file_->read_at(offset, output) < count)
    throw damage{"The file was cut short while it was being read."};
}

bool parquet_file::has_type_order(size_t leaf_index) const {
  return leaf_index < footer_.column_orders.size() && footer_.column_orders[leaf_index].__isset.by_type;
}

void parquet_file::read_footer() {
  const uint64_t size = source_.size_bytes;
  if (size == 0 && !source_.url.empty())
    throw damage{"The file is empty, or its server does not tell its size."};
  buffer<char> bytes;
  if (size >= file_mark.size() + trailer_bytes)
    read(size - trailer_bytes, trailer_bytes, bytes);
  if (text_of(bytes).ends_with("PARE"))
    throw damage{"The file is encrypted."};
  if (!text_of(bytes).ends_with(file_mark))
    throw damage{"The file does not end with {}: it is cut short, or is not Parquet.", file_mark};
  uint32_t footer_bytes = 0;
  std::memcpy(&footer_bytes, bytes.data(), sizeof footer_bytes);
  if (footer_bytes == 0 || footer_bytes > size - trailer_bytes - file_mark.size())
    throw damage{"Its size is given as {} bytes, in a file of {}.", footer_bytes, size};
  if (footer_bytes > max_footer_mebibytes << 20U)
    throw damage{"It is larger than {} MiB.", max_footer_mebibytes};
  pages_end_ = size - trailer_bytes - footer_bytes;
  read(pages_end_, footer_bytes, bytes);
  if (!read_message(text_of(bytes), footer_))
    throw damage{"It is damaged."};
}

void parquet_file::check_row_groups() const {
  const size_t leaves = columns_.empty() ? 0 : columns_.back().first_leaf + columns_.back().leaf_count;
  for (const thrift::RowGroup& group : footer_.row_groups) {
    if (group.chunks.size() != leaves || leaves == 0)
      throw damage{"A row group has {} columns, but the schema has {}.", group.chunks.size(), leaves};
    for (const thrift::ColumnChunk& chunk : group.chunks) {
      if (!chunk.__isset.metadata || !chunk.other_file.empty())
        throw damage{"A column is encrypted, or lies in another file."};
      if (group.row_count < 0 || group.row_count > chunk.metadata.value_count)
        throw damage{"A row group has {} rows, but a column of {} values.", group.row_count,
                     chunk.metadata.value_count};
    }
  }
}

std::optional<size_t> read_message(std::string_view bytes, apache::thrift::TBase& message) {
  const auto size = static_cast<int32_t>(bytes.size());
  // Thrift only reads the bytes that it observes.
  auto* const start = reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data()));
  const auto input = std::make_shared<TMemoryBuffer>(start, size);
  try {
    // No string or list can be longer than the message. Room for a list is made before it is read.
    compact_protocol protocol{input, size, std::min(size, max_list_elements)};
    message.read(&protocol);
  } catch (const apache::thrift::TException&) {
    return std::nullopt;
  }
  return bytes.size() - input->available_read();
}

void append_message(buffer<char>& output, const apache::thrift::TBase& message) {
  const auto written = std::make_shared<TMemoryBuffer>();
  compact_protocol protocol{written};
  message.write(&protocol);
  output.append(written->getBufferAsString());
}

} // namespace volley::parquet
