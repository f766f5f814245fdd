#include "runtime/formats/parquet/chunk_reader.hpp"

#include "runtime/columns/column_builder.hpp"
#include "runtime/formats/padded_text.hpp"
#include "runtime/formats/parquet/compression.hpp"
#include "runtime/formats/parquet/leaf_values.hpp"

#include <bit>

namespace volley::parquet {
namespace {

/// A page is decoded whole, and a few bytes can stand for any number of values.
constexpr int32_t max_page_values = 1 << 27;

/// Some writers give 0 for a dictionary that is not there.
uint64_t first_page_offset(const thrift::ChunkMetadata& chunk) {
  const int64_t dictionary = chunk.dictionary_page_offset;
  return dictionary > 0 && dictionary < chunk.data_page_offset ? dictionary : chunk.data_page_offset;
}

template <class T>
T greatest(const buffer<T>& numbers) {
  T most = 0;
  for (const T number : numbers)
    most = std::max(most, number);
  return most;
}

shared_array<uint8_t> checked_levels(buffer<uint8_t> decoded, uint8_t deepest) {
  if (greatest(decoded) > deepest)
    throw damage{"A value lies deeper than the schema allows."};
  return decoded.share();
}

shared_array<uint8_t> decode_levels(std::string_view runs, uint8_t deepest, size_t count) {
  if (deepest == 0)
    return {};
  buffer<uint8_t> decoded{count};
  decode_runs(runs, std::bit_width(deepest), decoded);
  return checked_levels(std::move(decoded), deepest);
}

shared_array<uint8_t> take_levels(byte_cursor& input, encoding used, uint8_t deepest, size_t count) {
  if (deepest == 0)
    return {};
  if (used == encoding::runs)
    return decode_levels(input.take_counted(), deepest, count);
  if (used != encoding::bit_packed)
    throw damage{"Levels cannot have encoding {}.", number_of(used)};
  buffer<uint8_t> decoded{count};
  decode_packed_levels(input, std::bit_width(deepest), decoded);
  return checked_levels(std::move(decoded), deepest);
}

/// For each entry, how many that are not NULL come before it; and last, how many there are in all.
buffer<uint32_t> count_present(const null_flags& nulls) {
  buffer<uint32_t> counts{nulls.size() + 1};
  uint32_t* output = counts.data();
  uint32_t present = 0;
  for (const uint8_t is_null : nulls) {
    *output++ = present;
    present += 1U - is_null;
  }
  *output = present;
  return counts;
}

template <class T>
buffer<T> pick(std::span<const T> source, row_span positions) {
  buffer<T> picked{positions.size()};
  const auto last = static_cast<uint32_t>(source.size() - 1);
  std::ranges::transform(positions, picked.data(),
                         [source, last](uint32_t at) { return source[std::min(at, last)]; });
  return picked;
}

/// Makes room for the NULLs between the values that are present, of which there must be some.
column spread(const column& present, const null_flags& nulls) {
  if (nulls.empty())
    return present;
  const buffer<uint32_t> positions = count_present(nulls);
  if (present.physical_layout() == layout::texts)
    return column::of_texts(pick(present.offsets(), positions.span()).share(), present.shared_bytes(), nulls);
  shared_array<int64_t> numbers = pick(present.integers(), positions.span().first(nulls.size())).share();
  return present.physical_layout() == layout::reals ? column::of_reals(numbers.as<double>(), nulls)
                                                    : column::of_integers(std::move(numbers), nulls);
}

shared_array<uint8_t> slice_levels(const shared_array<uint8_t>& all, size_t first, size_t count) {
  return all.empty() ? all : all.slice(first, count);
}

leaf_entries join(std::span<const leaf_entries> parts) {
  if (parts.size() == 1)
    return parts.front();
  std::vector<column> values;
  buffer<uint8_t> definitions;
  buffer<uint8_t> repetitions;
  for (const leaf_entries& part : parts) {
    values.push_back(part.values);
    definitions.append(part.definitions.span());
    repetitions.append(part.repetitions.span());
  }
  return {concatenate(values), definitions.share(), repetitions.share()};
}

} // namespace

chunk_reader::chunk_reader(const parquet_file& file, const thrift::ChunkMetadata& chunk, const leaf& stored)
    : file_{&file}, stored_{stored}, codec_{chunk.codec}, values_left_{chunk.value_count},
      next_offset_{first_page_offset(chunk)}, page_offset_{next_offset_},
      end_offset_{next_offset_ + chunk.compressed_bytes} {}

leaf_entries chunk_reader::read(size_t rows) {
  std::vector<leaf_entries> parts;
  for (bool is_whole = false; rows > 0 || !is_whole;) {
    while (position_ == page_.values.size() && values_left_ > 0)
      read_page();
    if (is_at_end() && rows > 0)
      throw damage{"The column has fewer rows than its row group."};
    const size_t first = position_;
    is_whole = pass_rows(rows) || is_at_end();
    if (const size_t count = position_ - first; count > 0)
      parts.push_back({page_.values.slice(first, count), slice_levels(page_.definitions, first, count),
                       slice_levels(page_.repetitions, first, count)});
  }
  return join(parts);
}

std::shared_ptr<const column> chunk_reader::read_only_dictionary(size_t max_entries) {
  constexpr int32_t least_page_values = 1000;
  const thrift::PageHeader first = read_header();
  if (!first.__isset.dictionary || std::cmp_greater(first.dictionary.value_count, max_entries))
    return nullptr;
  next_offset_ = page_offset_;
  read_page();
  while (values_left_ > 0) {
    const thrift::PageHeader header = read_header();
    const int32_t count = header.__isset.data ? header.data.value_count : header.data_v2.value_count;
    const encoding used{header.__isset.data ? header.data.encoding : header.data_v2.encoding};
    values_left_ -= count;
    if ((used != encoding::dictionary && used != encoding::plain_dictionary) || header.compressed_bytes < 0 ||
        (count < least_page_values && values_left_ > 0))
      return nullptr;
    next_offset_ += header.compressed_bytes;
  }
  return dictionary_;
}

bool chunk_reader::pass_rows(size_t& rows) {
  const size_t end = page_.values.size();
  if (stored_.depth.repetition == 0) {
    const size_t count = std::min(rows, end - position_);
    position_ += count;
    rows -= count;
    return true;
  }
  // A row may go on in the next page, so it is whole only once the start of another is seen.
  for (; position_ < end; ++position_) {
    const bool starts_row = page_.repetitions[position_] == 0;
    if (starts_row && rows == 0)
      return true;
    rows -= starts_row ? 1 : 0;
  }
  return false;
}

void chunk_reader::read_page() {
  page_offset_ = next_offset_;
  const thrift::PageHeader header = read_header();
  if (header.compressed_bytes < 0 || header.uncompressed_bytes < 0)
    throw damage{"The page's size is negative."};
  if (std::cmp_greater(std::max(header.compressed_bytes, header.uncompressed_bytes), max_page_bytes))
    throw damage{"The page is larger than {} MiB.", max_page_bytes >> 20U};
  const std::string_view body = fetch(header.compressed_bytes);
  next_offset_ += body.size();
  if (header.__isset.crc && checksum_of(body) != header.crc)
    throw damage{"The page does not match its checksum."};
  const page_type type{header.page_type};
  if (type == page_type::dictionary && header.__isset.dictionary)
    read_dictionary(header, body);
  else if (type == page_type::data && header.__isset.data)
    read_data(header, body);
  else if (type == page_type::data_v2 && header.__isset.data_v2)
    read_data_v2(header, body);
  else if (type != page_type::index)
    throw damage{"The page's type is unknown, or does not match its header."};
}

/// Nothing says how long a header is, and its statistics can hold long values.
thrift::PageHeader chunk_reader::read_header() {
  constexpr size_t usual_bytes = 256;
  constexpr size_t max_bytes = size_t{16} << 20U;
  if (next_offset_ >= file_->pages_end())
    throw damage{"The page lies outside the file."};
  const uint64_t available = file_->pages_end() - next_offset_;
  for (size_t tried = usual_bytes;; tried *= 16) {
    thrift::PageHeader header;
    if (const auto size = read_message(fetch(std::min<uint64_t>(tried, available)), header)) {
      next_offset_ += *size;
      return header;
    }
    if (tried >= std::min<uint64_t>(max_bytes, available))
      throw damage{"The page's header is damaged."};
  }
}

std::string_view chunk_reader::fetch(size_t count) {
  constexpr size_t local_read_bytes = size_t{16} << 10U;
  const uint64_t least_read_bytes =
      file_->is_remote()
          ? std::clamp<uint64_t>(end_offset_ - next_offset_, local_read_bytes, remote_read_bytes)
          : local_read_bytes;
  const uint64_t available = file_->pages_end() - next_offset_;
  if (count > available)
    throw damage{"The page reaches beyond the file."};
  if (next_offset_ < window_offset_ || next_offset_ + count > window_offset_ + window_.size()) {
    file_->read(next_offset_, std::min<uint64_t>(std::max<uint64_t>(count, least_read_bytes), available),
                window_);
    window_offset_ = next_offset_;
  }
  return {window_.data() + (next_offset_ - window_offset_), count};
}

void chunk_reader::read_dictionary(const thrift::PageHeader& header, std::string_view body) {
  const std::string_view bytes = decompress(codec_, body, header.uncompressed_bytes, unpacked_);
  const int32_t count = header.dictionary.value_count;
  if (count < 0 || count > max_page_values || std::cmp_greater(count, 8 * bytes.size()))
    throw damage{"The dictionary has {} entries.", count};
  dictionary_ = std::make_shared<const column>(
      normalize(decode_values(bytes, encoding::plain, stored_, count), stored_));
}

void chunk_reader::read_data(const thrift::PageHeader& header, std::string_view body) {
  const thrift::DataPageHeader& data = header.data;
  const size_t count = start_page(data.value_count);
  byte_cursor input{decompress(codec_, body, header.uncompressed_bytes, unpacked_)};
  page_.repetitions = take_levels(input, encoding{data.repetition_encoding}, stored_.depth.repetition, count);
  page_.definitions = take_levels(input, encoding{data.definition_encoding}, stored_.depth.definition, count);
  decode_page_values(input.rest(), encoding{data.encoding}, count);
}

/// Its levels are never compressed.
void chunk_reader::read_data_v2(const thrift::PageHeader& header, std::string_view body) {
  const thrift::DataPageHeaderV2& data = header.data_v2;
  const size_t count = start_page(data.value_count);
  byte_cursor input{body};
  page_.repetitions = decode_levels(input.take(data.repetition_bytes), stored_.depth.repetition, count);
  page_.definitions = decode_levels(input.take(data.definition_bytes), stored_.depth.definition, count);
  const size_t level_bytes = body.size() - input.rest().size();
  if (std::cmp_less(header.uncompressed_bytes, level_bytes))
    throw damage{"The page is smaller than its levels."};
  const codec used = !data.__isset.is_compressed || data.is_compressed ? codec_ : codec::none;
  decode_page_values(decompress(used, input.rest(), header.uncompressed_bytes - level_bytes, unpacked_),
                     encoding{data.encoding}, count);
}

size_t chunk_reader::start_page(int32_t value_count) {
  if (value_count < 0 || value_count > values_left_)
    throw damage{"The page has {} values, but the column has {} left.", value_count, values_left_};
  if (value_count > max_page_values)
    throw damage{"The page has more than {} values, which is not supported.", max_page_values};
  values_left_ -= value_count;
  page_ = {};
  position_ = 0;
  return value_count;
}

void chunk_reader::decode_page_values(std::string_view bytes, encoding used, size_t count) {
  const null_flags nulls = levels_below(page_.definitions.span(), stored_.depth.definition);
  const size_t present = count - std::ranges::count(nulls, 1);
  if (present == 0) {
    column_builder all_null{normalize(decode_values({}, encoding::plain, stored_, 0), stored_)};
    while (all_null.size() < count)
      all_null.add_null();
    page_.values = all_null.finish();
  } else if (used == encoding::dictionary || used == encoding::plain_dictionary) {
    page_.values = look_up(bytes, present, nulls);
  } else {
    page_.values = spread(normalize(decode_values(bytes, used, stored_, present), stored_), nulls);
  }
}

column chunk_reader::look_up(std::string_view bytes, size_t present, const null_flags& nulls) const {
  byte_cursor input{bytes};
  const auto bit_width = static_cast<uint8_t>(input.take(1).front());
  buffer<uint32_t> codes{present};
  decode_runs(input.rest(), bit_width, codes);
  if (!dictionary_ || greatest(codes) >= dictionary_->size())
    throw damage{"A value is not in the column's dictionary."};
  if (!nulls.empty())
    codes = pick(codes.span(), count_present(nulls).span().first(nulls.size()));
  if (dictionary_->physical_layout() == layout::texts)
    return column::of_codes(codes.share(), dictionary_, nulls);
  return gather(*dictionary_, codes.span()).with_nulls(nulls);
}

} // namespace volley::parquet
