#include "runtime/formats/parquet/chunk_writer.hpp"

#include "runtime/base/error.hpp"
#include "runtime/formats/padded_text.hpp"
#include "runtime/formats/parquet/compression.hpp"
#include "runtime/hashing/group_table.hpp"
#include "runtime/hashing/hash.hpp"
#include "runtime/kernels/integers.hpp"
#include "runtime/time/calendar.hpp"

#include <bit>
#include <cmath>

namespace volley::parquet {
namespace {

/// Few enough that a reader's decoded page stays in the cache.
constexpr size_t page_entries = 16'384;

template <class T>
void append_bytes_of(buffer<char>& output, T number) {
  std::memcpy(output.extend(sizeof number), &number, sizeof number);
}

void append_varint(buffer<char>& output, uint64_t number) {
  for (; number >= 0x80; number >>= 7U)
    output.push_back(static_cast<char>(number | 0x80U));
  output.push_back(static_cast<char>(number));
}

/// The lowest bits come first, and zeros fill up the last group of eight values.
template <class T>
void append_packed(buffer<char>& output, std::span<const T> values, unsigned bit_width) {
  const size_t start = output.size();
  const size_t end = start + ((values.size() + 7) / 8 * bit_width);
  output.resize(end + sizeof(uint64_t), 0);
  char* next = output.data() + start;
  uint64_t pending = 0;
  unsigned pending_bits = 0;
  for (const T packed : values) {
    pending |= static_cast<uint64_t>(packed) << pending_bits;
    pending_bits += bit_width;
    std::memcpy(next, &pending, sizeof pending);
    next += pending_bits / 8;
    pending >>= pending_bits / 8 * 8;
    pending_bits %= 8;
  }
  output.resize(end);
}

/// As one run, either of one value or packed. The codec finds any other repeats.
template <class T>
void append_runs(buffer<char>& output, std::span<const T> values, unsigned bit_width) {
  if (values.empty())
    return;
  if (std::ranges::equal(values.subspan(1), values.first(values.size() - 1))) {
    append_varint(output, values.size() * 2);
    output.append({reinterpret_cast<const char*>(values.data()), (bit_width + 7) / 8});
  } else {
    append_varint(output, ((values.size() + 7) / 8 * 2) + 1);
    append_packed(output, values, bit_width);
  }
}

void append_levels(buffer<char>& output, std::span<const uint8_t> levels, uint8_t deepest) {
  buffer<char> runs;
  append_runs(runs, levels, std::bit_width(deepest));
  append_bytes_of(output, static_cast<uint32_t>(runs.size()));
  output.append(runs.span());
}

int32_t as_int32(int64_t number, const leaf& stored) {
  const int64_t units = stored.means == meaning::date ? day_of(number) : number;
  if (units != static_cast<int32_t>(units))
    throw query_error{error_category::invalid_input, "A date or a time is beyond the range of Parquet."};
  return static_cast<int32_t>(units);
}

/// None of the values is NULL.
void append_plain(buffer<char>& output, const column& values, const leaf& stored) {
  switch (stored.physical) {
  case physical_type::boolean:
    append_packed(output, values.integers(), 1);
    break;
  case physical_type::int32:
    for (const int64_t number : values.integers())
      append_bytes_of(output, as_int32(number, stored));
    break;
  case physical_type::float32:
    for (const double real : values.reals())
      append_bytes_of(output, static_cast<float>(real));
    break;
  case physical_type::bytes:
    for (size_t row = 0; row < values.size(); ++row) {
      append_bytes_of(output, static_cast<uint32_t>(values.text(row).size()));
      output.append(values.text(row));
    }
    break;
  default:
    output.append(values.shared_bytes().span().first(values.size() * sizeof(int64_t)));
  }
}

struct coded_values {
  column dictionary;
  buffer<uint32_t> codes;
};

/// Nothing if too few values repeat. Reals are told apart by their bits.
std::optional<coded_values> find_dictionary(const column& values) {
  constexpr size_t max_entries = size_t{1} << 15U;
  const bool is_text = values.physical_layout() == layout::texts;
  group_table distinct{1, is_text ? 1U : 0U};
  coded_values coded;
  for (size_t first = 0; first < values.size(); first += batch_rows) {
    const column part = values.slice(first, std::min(batch_rows, values.size() - first));
    std::vector<column> keys{
        column::of_integers(is_text ? hash_rows({&part, 1}, part.size()).share().as<int64_t>()
                                    : part.shared_bytes().as<int64_t>().slice(0, part.size()))};
    if (is_text)
      keys.push_back(part);
    coded.codes.append(distinct.find_or_add(keys).span());
    if (distinct.size() > std::min(max_entries, values.size() / 2))
      return std::nullopt;
  }
  coded.dictionary = distinct.take_keys().back();
  if (values.physical_layout() == layout::reals)
    coded.dictionary =
        column::of_reals(coded.dictionary.shared_bytes().as<double>().slice(0, coded.dictionary.size()));
  return coded;
}

/// The least and the greatest of some values, if readers can rely on them.
std::optional<column> find_ends(const column& values) {
  constexpr size_t max_text_bytes = 256;
  if (values.physical_layout() == layout::integers) {
    const kernels::extremes ends = kernels::find_extremes(values.integers());
    return make_column(type_kind::bigint, std::vector<value>{ends.min, ends.max});
  }
  if (values.physical_layout() == layout::reals) {
    if (std::ranges::any_of(values.reals(), [](double real) { return std::isnan(real); }))
      return std::nullopt;
    const auto [least, greatest] = std::ranges::minmax(values.reals());
    return make_column(type_kind::float64,
                       std::vector<value>{least == 0 ? -0.0 : least, greatest == 0 ? 0.0 : greatest});
  }
  std::string_view least = values.text(0);
  std::string_view greatest = least;
  for (size_t row = 1; row < values.size(); ++row) {
    least = std::min(least, values.text(row));
    greatest = std::max(greatest, values.text(row));
  }
  if (std::max(least.size(), greatest.size()) > max_text_bytes)
    return std::nullopt;
  return make_column(type_kind::binary, std::vector<value>{std::string{least}, std::string{greatest}});
}

std::string statistic_of(const column& end, const leaf& stored) {
  if (stored.physical == physical_type::bytes)
    return std::string{end.text(0)};
  buffer<char> bytes;
  append_plain(bytes, end, stored);
  return std::string{text_of(bytes)};
}

class chunk_writer {
public:
  chunk_writer(const leaf_entries& entries, const leaf& stored, uint64_t file_offset, buffer<char>& output)
      : entries_{entries}, stored_{stored}, file_offset_{file_offset}, output_{output},
        present_{entries.values.may_have_nulls()
                     ? gather(entries.values, rows_where(entries.values.nulls().span(), false).span())
                           .with_nulls({})
                     : entries.values} {}

  thrift::ChunkMetadata write() && {
    chunk_.physical_type = number_of(stored_.physical);
    chunk_.codec = number_of(written_codec);
    chunk_.value_count = static_cast<int64_t>(entries_.values.size());
    chunk_.encodings = {number_of(encoding::plain), number_of(encoding::runs)};
    if (present_.size() > 0 && stored_.physical != physical_type::boolean)
      coded_ = find_dictionary(present_);
    if (coded_)
      write_dictionary();
    chunk_.data_page_offset = next_offset();
    for (size_t first = 0, end = 0; first < entries_.values.size(); first = end) {
      end = page_end(first);
      write_data(first, end - first);
    }
    chunk_.__set_statistics(statistics());
    return std::move(chunk_);
  }

private:
  int64_t next_offset() const { return static_cast<int64_t>(file_offset_ + output_.size()); }

  /// A page holds whole rows.
  size_t page_end(size_t first) const {
    size_t end = std::min(first + page_entries, entries_.values.size());
    while (end < entries_.repetitions.size() && entries_.repetitions[end] != 0)
      ++end;
    return end;
  }

  void write_dictionary() {
    chunk_.__set_dictionary_page_offset(next_offset());
    chunk_.encodings.push_back(number_of(encoding::dictionary));
    append_plain(body_, coded_->dictionary, stored_);
    thrift::PageHeader header;
    header.__isset.dictionary = true;
    header.dictionary.value_count = static_cast<int32_t>(coded_->dictionary.size());
    header.dictionary.encoding = number_of(encoding::plain);
    write_page(header, page_type::dictionary);
  }

  void write_data(size_t first, size_t count) {
    const auto definitions = entries_.definitions.span().subspan(first, count);
    if (stored_.depth.repetition > 0)
      append_levels(body_, entries_.repetitions.span().subspan(first, count), stored_.depth.repetition);
    append_levels(body_, definitions, stored_.depth.definition);
    const size_t present = std::ranges::count(definitions, stored_.depth.definition);
    if (coded_) {
      const unsigned bit_width = std::bit_width((coded_->dictionary.size() - 1) | 1U);
      body_.push_back(static_cast<char>(bit_width));
      append_runs(body_, coded_->codes.span().subspan(present_written_, present), bit_width);
    } else {
      append_plain(body_, present_.slice(present_written_, present), stored_);
    }
    present_written_ += present;

    thrift::PageHeader header;
    header.__isset.data = true;
    header.data.value_count = static_cast<int32_t>(count);
    header.data.encoding = number_of(coded_ ? encoding::dictionary : encoding::plain);
    header.data.definition_encoding = header.data.repetition_encoding = number_of(encoding::runs);
    write_page(header, page_type::data);
  }

  void write_page(thrift::PageHeader& header, page_type type) {
    if (body_.size() > max_page_bytes)
      throw query_error{error_category::invalid_input, "A page of Parquet would be larger than 1 GiB."};
    compress(text_of(body_), packed_);
    header.page_type = number_of(type);
    header.uncompressed_bytes = static_cast<int32_t>(body_.size());
    header.compressed_bytes = static_cast<int32_t>(packed_.size());
    header.__set_crc(checksum_of(text_of(packed_)));
    const int64_t start = next_offset();
    append_message(output_, header);
    chunk_.uncompressed_bytes += next_offset() - start + header.uncompressed_bytes;
    output_.append(packed_.span());
    chunk_.compressed_bytes += next_offset() - start;
    body_.clear();
  }

  thrift::Statistics statistics() const {
    thrift::Statistics found;
    found.__set_null_count(static_cast<int64_t>(entries_.values.size() - present_.size()));
    if (const auto ends =
            present_.size() == 0 ? std::nullopt : find_ends(coded_ ? coded_->dictionary : present_)) {
      found.__set_min(statistic_of(ends->slice(0, 1), stored_));
      found.__set_max(statistic_of(ends->slice(1, 1), stored_));
    }
    return found;
  }

  const leaf_entries& entries_;
  const leaf& stored_;
  uint64_t file_offset_;
  buffer<char>& output_;

  column present_; ///< The values that are not NULL.
  size_t present_written_ = 0;
  std::optional<coded_values> coded_;
  buffer<char> body_;
  buffer<char> packed_;
  thrift::ChunkMetadata chunk_;
};

} // namespace

thrift::ChunkMetadata write_chunk(const leaf_entries& entries, const leaf& stored, uint64_t file_offset,
                                  buffer<char>& output) {
  return chunk_writer{entries, stored, file_offset, output}.write();
}

} // namespace volley::parquet
