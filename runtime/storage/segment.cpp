#include "runtime/storage/segment.hpp"

#include "runtime/base/error.hpp"
#include "runtime/base/file.hpp"
#include "runtime/columns/serialization.hpp"
#include "runtime/frames/column_message.hpp"
#include "runtime/frames/frame_check.hpp"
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

uint64_t checksum_of(const stored_numbers& numbers, uint64_t sum) {
  const std::array<int64_t, 5> scalars{numbers.min, numbers.max, numbers.step, numbers.bits,
                                       numbers.has_block_bases ? 1 : 0};
  sum = hash_bytes(numbers.block_bounds.as<char>().span(), hash_bytes(bytes_of(scalars), sum));
  return hash_bytes(numbers.data.span(), sum);
}

uint64_t checksum_of(const front_coded_texts& texts, uint64_t sum) {
  const std::array scalars{texts.count, texts.longest_bytes, texts.decoded_bytes, texts.group_bits};
  sum = hash_bytes(texts.compression.symbols().as<char>().span(), hash_bytes(bytes_of(scalars), sum));
  return hash_bytes(texts.bytes.span(), hash_bytes(texts.group_starts.as<char>().span(), sum));
}

uint64_t checksum_of(const stored_values& data, uint64_t sum) {
  const std::array<uint64_t, 4> scalars{static_cast<uint64_t>(data.shape), data.rows, data.children.size(),
                                        std::bit_cast<uint64_t>(data.divisor)};
  sum = checksum_of(data.numbers, checksum_of(data.nulls, hash_bytes(bytes_of(scalars), sum)));
  if (data.dictionary)
    sum = checksum_of(data.dictionary->entries(), sum);
  for (const stored_values& child : data.children)
    sum = checksum_of(child, sum);
  return sum;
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

void write_stored(const stored_values& values, schema::StoredValues::Builder output, buffer_owners& owners) {
  const auto refer = [&](const shared_array<char>& bytes) {
    return refer_to(bytes, capnp::Orphanage::getForMessageContaining(output), owners);
  };
  const auto write_numbers = [&](const stored_numbers& numbers, schema::StoredNumbers::Builder written) {
    written.setMin(numbers.min);
    written.setMax(numbers.max);
    written.setStep(numbers.step);
    written.setBits(numbers.bits);
    written.setHasBlockBases(numbers.has_block_bases);
    written.adoptBlockBounds(refer(numbers.block_bounds.as<char>()));
    written.adoptData(refer(numbers.data));
  };
  output.setShape(static_cast<uint8_t>(values.shape));
  output.setRows(values.rows);
  output.setDivisor(values.divisor);
  write_numbers(values.nulls, output.initNulls());
  write_numbers(values.numbers, output.initNumbers());
  if (values.dictionary) {
    const front_coded_texts& entries = values.dictionary->entries();
    auto written = output.initDictionary();
    written.setCount(entries.count);
    written.setLongestBytes(entries.longest_bytes);
    written.setDecodedBytes(entries.decoded_bytes);
    written.setGroupBits(entries.group_bits);
    written.adoptSymbols(refer(entries.compression.symbols().as<char>()));
    written.adoptGroupStarts(refer(entries.group_starts.as<char>()));
    written.adoptBytes(refer(entries.bytes));
  }
  auto children = output.initChildren(values.children.size());
  for (unsigned number = 0; number < children.size(); ++number)
    write_stored(values.children[number], children[number], owners);
}

/// Nothing of it may be read before its checksum is verified.
stored_values read_stored(schema::StoredValues::Reader input, const std::shared_ptr<const void>& message) {
  VOLLEY_ASSERT(input.hasNumbers());
  const auto read_numbers = [&](schema::StoredNumbers::Reader numbers) {
    return stored_numbers{.min = numbers.getMin(),
                          .max = numbers.getMax(),
                          .step = numbers.getStep(),
                          .bits = numbers.getBits(),
                          .has_block_bases = numbers.getHasBlockBases(),
                          .block_bounds =
                              share_data(numbers.getBlockBounds(), message).as<kernels::extremes>(),
                          .data = share_data(numbers.getData(), message)};
  };
  stored_values values{.shape = static_cast<layout>(input.getShape()),
                       .rows = input.getRows(),
                       .nulls = read_numbers(input.getNulls()),
                       .numbers = read_numbers(input.getNumbers()),
                       .divisor = input.getDivisor()};
  if (input.hasDictionary()) {
    const auto entries = input.getDictionary();
    values.dictionary = std::make_shared<const stored_dictionary>(
        front_coded_texts{
            .count = entries.getCount(),
            .longest_bytes = entries.getLongestBytes(),
            .decoded_bytes = entries.getDecodedBytes(),
            .group_bits = entries.getGroupBits(),
            .group_starts = share_data(entries.getGroupStarts(), message).as<uint32_t>(),
            .bytes = share_data(entries.getBytes(), message),
            .compression =
                symbol_table{share_data(entries.getSymbols(), message).as<symbol_table::symbol>()}},
        values.numbers, values.rows);
  }
  for (const auto child : input.getChildren())
    values.children.push_back(read_stored(child, message));
  return values;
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
    write_stored(stored.data, output.initData(), owners);
    output.setChecksum(checksum_of(stored.data, 0));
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
  check_pointers(message.span());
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
                     .data = read_stored(input.getData(), message.owner())};
  }
}

const stored_column* segment::find_column(std::string_view name) const {
  const auto found = std::ranges::find(
      columns_, name, [](const checked_column& each) -> std::string_view { return each.content.name; });
  if (found == columns_.end())
    return nullptr;
  const std::scoped_lock lock{found->mutex};
  if (!found->verified && checksum_of(found->content.data, 0) != found->checksum)
    refuse(fmt::format("column [{}] does not match its checksum", name));
  found->verified = true;
  return &found->content;
}

void segment::refuse(std::string_view cause) const {
  throw query_error{error_category::runtime_failure, "Segment [{}] is damaged: {}.", path_, cause}.hint(
      "Restore the file from a backup, or REPLACE its time chunk.");
}

} // namespace volley
