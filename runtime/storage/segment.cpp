#include "runtime/storage/segment.hpp"

#include "runtime/base/error.hpp"
#include "runtime/base/file.hpp"
#include "runtime/columns/serialization.hpp"
#include "runtime/frames/column_message.hpp"
#include "runtime/frames/message.hpp"
#include "runtime/hashing/hash.hpp"
#include "schema/segment.capnp.h"

#include <fcntl.h>

#include <array>
#include <bit>

namespace volley {
namespace {

/// Comes before the `Segment` message. After it comes the padding that kernels may read.
struct file_header {
  std::array<char, 8> magic = {'V', 'O', 'L', 'L', 'E', 'Y', 'S', 'G'};
  uint64_t version = segment_format_version;
};

template <class T>
std::span<const char> bytes_of(const T& object) {
  return {reinterpret_cast<const char*>(&object), sizeof object};
}

uint64_t checksum_of(const packed_column& data, uint64_t sum) {
  const std::array<int64_t, 5> scalars{static_cast<int64_t>(data.shape), static_cast<int64_t>(data.rows),
                                       data.numbers.min, data.numbers.max,
                                       std::bit_cast<int64_t>(data.divisor)};
  sum = hash_bytes(bytes_of(scalars), sum);
  for (const auto& part : {data.nulls.as<char>(), data.numbers.data, data.offsets.as<char>(), data.bytes})
    sum = hash_bytes(part.span(), sum);
  if (data.dictionary) {
    sum = hash_bytes(data.dictionary->shared_positions().as<char>().span(), sum);
    sum = hash_bytes(data.dictionary->shared_bytes().span(), sum);
  }
  for (const packed_column& child : data.children)
    sum = checksum_of(child, sum);
  return sum;
}

uint64_t checksum_of(const stored_column& stored) {
  return checksum_of(stored.data, hash_bytes(stored.block_bounds.as<char>().span()));
}

uint64_t checksum_of(schema::Type::Reader type, uint64_t sum) {
  const std::array<uint8_t, 3> scalars{type.getKind(), type.getMultiValue(), type.getScale()};
  sum = hash_bytes(bytes_of(scalars), sum);
  for (const auto member : type.getFields())
    sum = checksum_of(member.getType(), hash_bytes(view_of(member.getName()), sum));
  return sum;
}

uint64_t checksum_of(schema::Segment::Reader root) {
  uint64_t sum = hash_bytes(bytes_of(std::array{root.getRows(), root.getBlockRows()}));
  for (const auto stored : root.getColumns())
    sum = checksum_of(stored.getType(), hash_bytes(view_of(stored.getName()), sum));
  return sum;
}

} // namespace

uint64_t write_segment_file(const std::string& path, size_t rows, std::span<const stored_column> columns) {
  capnp::MallocMessageBuilder message;
  buffer_owners owners;
  auto root = message.initRoot<schema::Segment>();
  root.setRows(rows);
  root.setBlockRows(segment_block_rows);
  auto list = root.initColumns(columns.size());
  for (unsigned position = 0; position < columns.size(); ++position) {
    const stored_column& stored = columns[position];
    auto output = list[position];
    output.setName(as_text(stored.name));
    write(stored.type, output.initType());
    write_column(stored.data, output.initData(), owners);
    output.adoptBlockBounds(refer_to(stored.block_bounds.as<char>(), message.getOrphanage(), owners));
    output.setChecksum(checksum_of(stored));
  }
  root.setChecksum(checksum_of(root.asReader()));

  file output = file::create(path);
  output.append(bytes_of(file_header{}));
  append_message(message.getSegmentsForOutput(), output);
  output.append(std::array<char, memory::padding_bytes>{});
  // The disk can start now, so that the sync before publishing has little left to wait for.
  sync_file_range(output.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
  return output.size_bytes();
}

segment::segment(std::string path) : path_{std::move(path)} {
  const file input = file::open_for_reading(path_);
  const shared_array<char> bytes = input.map(input.size_bytes());
  constexpr size_t frame_bytes = sizeof(file_header) + memory::padding_bytes;
  file_header header;
  if (bytes.size() < frame_bytes ||
      !std::ranges::equal(header.magic, bytes.span().first(header.magic.size())))
    refuse("it does not start like a segment");
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.version != segment_format_version)
    throw query_error{error_category::unsupported,
                      "Segment [{}] has format version [{}]; this Volley reads [{}].", path_, header.version,
                      segment_format_version}
        .hint("Use the version of Volley that wrote it, or a later one.");
  try {
    read_columns(bytes.slice(sizeof header, bytes.size() - frame_bytes));
  } catch (const std::exception&) {
    refuse("its list of columns is cut short or does not match its checksum");
  }
}

void segment::read_columns(const shared_array<char>& message) {
  const auto reader = open_message(message.span());
  const auto root = reader->getRoot<schema::Segment>();
  if (root.getChecksum() != checksum_of(root))
    refuse("wrong checksum");
  rows_ = root.getRows();
  for (const auto input : root.getColumns()) {
    checked_column& added = columns_.emplace_back();
    added.checksum = input.getChecksum();
    added.content = {.name = std::string{view_of(input.getName())},
                     .type = read(input.getType()),
                     .data = read_column(input.getData(), message.owner()),
                     .block_bounds =
                         share_data(input.getBlockBounds(), message.owner()).as<kernels::extremes>()};
  }
}

const stored_column* segment::find_column(std::string_view name) const {
  const auto found = std::ranges::find(
      columns_, name, [](const checked_column& each) -> std::string_view { return each.content.name; });
  if (found == columns_.end())
    return nullptr;
  const std::scoped_lock lock{found->mutex};
  if (!found->verified && checksum_of(found->content) != found->checksum)
    refuse(fmt::format("column [{}] does not match its checksum", name));
  found->verified = true;
  return &found->content;
}

void segment::refuse(std::string_view cause) const {
  throw query_error{error_category::runtime_failure, "Segment [{}] is damaged: {}.", path_, cause}.hint(
      "Restore the file from a backup, or REPLACE its time chunk.");
}

} // namespace volley
