#include "runtime/storage/front_coded_texts.hpp"

#include "runtime/frames/packed_column.hpp"
#include "runtime/memory/padded_bytes.hpp"

#include <bit>

namespace volley {
namespace {

// An entry is a byte that counts what it shares, a byte that counts the rest, and the rest. If the second
// byte is `long_rest`, the count follows in four more.
constexpr size_t most_shared_bytes = UINT8_MAX;
constexpr uint8_t long_rest = UINT8_MAX;
constexpr size_t most_header_bytes = 2 + sizeof(uint32_t);
/// Finding symbols takes as long as compressing so many bytes.
constexpr size_t least_compressed_bytes = size_t{512} << 10U;

struct coded_entry {
  size_t shared_bytes;
  std::string_view rest;
};

coded_entry entry_at(const char* start) {
  const auto shared = static_cast<uint8_t>(start[0]);
  uint32_t length = static_cast<uint8_t>(start[1]);
  if (length != long_rest) [[likely]]
    return {shared, {start + 2, length}};
  std::memcpy(&length, start + 2, sizeof length);
  return {shared, {start + most_header_bytes, length}};
}

/// Both lie in padded buffers, so whole words can be compared.
size_t shared_bytes_of(std::string_view left, std::string_view right) {
  const size_t most = std::min({left.size(), right.size(), most_shared_bytes});
  for (size_t done = 0; done < most; done += sizeof(uint64_t)) {
    uint64_t left_word = 0;
    uint64_t right_word = 0;
    std::memcpy(&left_word, left.data() + done, sizeof left_word);
    std::memcpy(&right_word, right.data() + done, sizeof right_word);
    if (left_word != right_word)
      return std::min(most, done + (std::countr_zero(left_word ^ right_word) / 8));
  }
  return most;
}

char* write_entry(const coded_entry& entry, char* output) {
  const auto length = static_cast<uint32_t>(entry.rest.size());
  *output++ = static_cast<char>(entry.shared_bytes);
  *output++ = static_cast<char>(std::min<uint32_t>(length, long_rest));
  if (length >= long_rest) {
    std::memcpy(output, &length, sizeof length);
    output += sizeof length;
  }
  if (length > 0)
    copy_padded(output, entry.rest);
  return output + length;
}

/// Long texts make smaller groups, since reading one entry may expand its whole group.
uint32_t group_bits_for(size_t count, size_t decoded_bytes) {
  constexpr size_t most_entries = 16;
  constexpr size_t usual_group_bytes = 2048;
  const size_t entries = usual_group_bytes * count / std::max<size_t>(decoded_bytes, 1);
  return std::bit_width(std::clamp<size_t>(entries, 1, most_entries)) - 1;
}

} // namespace

front_coded_texts front_coded_texts::of(const column& texts) {
  if (texts.size() == 0)
    return {};
  front_coded_texts coded{.count = static_cast<uint32_t>(texts.size()),
                          .decoded_bytes = texts.offsets().back() - texts.offsets().front()};
  coded.group_bits = group_bits_for(coded.count, coded.decoded_bytes);
  buffer<uint32_t> starts;
  buffer<char> bytes{coded.decoded_bytes + (texts.size() * most_header_bytes) + copy_step_bytes};
  char* end = bytes.data();
  for (size_t entry = 0; entry < texts.size(); ++entry) {
    const std::string_view text = texts.flat_text(entry);
    const bool starts_group = entry == starts.size() << coded.group_bits;
    if (starts_group)
      starts.push_back(end - bytes.data());
    const size_t shared = starts_group ? 0 : shared_bytes_of(texts.flat_text(entry - 1), text);
    end = write_entry({shared, text.substr(shared)}, end);
    coded.longest_bytes = std::max<uint32_t>(coded.longest_bytes, text.size());
  }
  bytes.resize(end - bytes.data());
  pad_with_zeros(bytes);
  if (bytes.size() >= least_compressed_bytes)
    coded.compression = symbol_table::suiting(bytes.span());
  if (!coded.compression.empty()) {
    bytes = coded.compression.compress(bytes.span(), {starts.data(), starts.size()});
    pad_with_zeros(bytes);
  }
  coded.bytes = bytes.share();
  coded.group_starts = padded_copy(starts.share().as<char>().span()).as<uint32_t>();
  return coded;
}

uint32_t front_coded_texts::lower_bound(std::string_view text) const {
  text_reader reader;
  const auto starts_before = [&](const uint32_t& start) {
    return reader.read(*this, (&start - group_starts.data()) << group_bits) < text;
  };
  const size_t groups_before =
      std::partition_point(group_starts.begin(), group_starts.end(), starts_before) - group_starts.begin();
  if (groups_before == 0)
    return 0;
  uint32_t entry = ((groups_before - 1) << group_bits) + 1;
  while (entry < count && reader.read(*this, entry) < text)
    ++entry;
  return entry;
}

void front_coded_texts::decode(size_t first, size_t length, column_builder& output) const {
  text_reader reader;
  for (size_t entry = first; entry < first + length; ++entry)
    output.add_text(reader.read(*this, entry));
}

std::string front_coded_texts::text_at(uint32_t entry) const {
  return std::string{text_reader{}.read(*this, entry)};
}

void front_coded_texts::prefetch(uint32_t entry) const {
  constexpr size_t line_bytes = 64;
  constexpr size_t most_bytes = 8 * line_bytes;
  const std::span<const char> group = bytes_of_group(entry >> group_bits);
  for (size_t offset = 0; offset <= std::min(group.size(), most_bytes); offset += line_bytes)
    __builtin_prefetch(group.data() + offset, 0, 2);
}

std::span<const char> front_coded_texts::bytes_of_group(size_t group) const {
  const size_t end = group + 1 < group_starts.size() ? group_starts[group + 1] : bytes.size();
  return bytes.span().subspan(group_starts[group], end - group_starts[group]);
}

void text_reader::start_group(const front_coded_texts& texts, size_t group) {
  texts_ = &texts;
  next_entry_ = group << texts.group_bits;
  current_.reserve(texts.longest_bytes + copy_step_bytes);
  const std::span<const char> stored = texts.bytes_of_group(group);
  next_byte_ = stored.data();
  if (!texts.compression.empty()) {
    expanded_group_.reserve(stored.size() * symbol_table::most_symbol_bytes);
    texts.compression.expand(stored, expanded_group_.data());
    next_byte_ = expanded_group_.data();
  }
}

std::string_view text_reader::read(const front_coded_texts& texts, uint32_t entry) {
  const size_t group = entry >> texts.group_bits;
  if (texts_ != &texts || entry < next_entry_ || group != (next_entry_ - 1) >> texts.group_bits)
    start_group(texts, group);
  char* const text = current_.data();
  coded_entry next = entry_at(next_byte_);
  for (uint32_t passed = next_entry_; passed < entry; ++passed) {
    copy_padded(text + next.shared_bytes, next.rest.substr(0, most_shared_bytes));
    next = entry_at(next.rest.data() + next.rest.size());
  }
  copy_padded(text + next.shared_bytes, next.rest);
  next_entry_ = entry + 1;
  next_byte_ = next.rest.data() + next.rest.size();
  return {text, next.shared_bytes + next.rest.size()};
}

} // namespace volley
