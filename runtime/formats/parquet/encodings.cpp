#include "runtime/formats/parquet/encodings.hpp"

#include "runtime/formats/padded_text.hpp"

namespace volley::parquet {
namespace {

/// Packed values come in groups of this many, so that a group fills whole bytes.
constexpr size_t group_values = 8;

size_t packed_bytes(size_t count, unsigned bit_width) {
  return ((count * bit_width) + 7) / 8;
}

template <class T>
T load(const char* bytes) {
  T loaded;
  std::memcpy(&loaded, bytes, sizeof loaded);
  return loaded;
}

/// The lowest bits come first.
template <class T>
void unpack_bits(const char* packed, unsigned bit_width, std::span<T> output) {
  constexpr unsigned widest_in_one_word = 56;
  const uint64_t mask = bit_width == 0 ? 0 : ~uint64_t{0} >> (64 - bit_width);
  size_t index = 0;
  if (bit_width <= group_values) {
    for (; index + group_values <= output.size(); index += group_values) {
      auto word = load<uint64_t>(packed + (index / group_values * bit_width));
#pragma GCC unroll 8
      for (size_t member = 0; member < group_values; ++member, word >>= bit_width)
        output[index + member] = static_cast<T>(word & mask);
    }
  }
  for (size_t bit = index * bit_width; index < output.size(); ++index, bit += bit_width) {
    const char* const start = packed + (bit / 8);
    output[index] =
        static_cast<T>(bit_width <= widest_in_one_word ? (load<uint64_t>(start) >> (bit % 8)) & mask
                                                       : (load<__uint128_t>(start) >> (bit % 8)) & mask);
  }
}

template <class T>
void decode_runs_into(byte_cursor input, unsigned bit_width, std::span<T> output) {
  if (bit_width > 8 * sizeof(T))
    throw damage{"Values are packed in {} bits.", bit_width};
  while (!output.empty()) {
    const auto header = static_cast<uint32_t>(input.take_varint());
    const bool is_packed = header % 2 == 1;
    const size_t count = std::min((header / 2) * (is_packed ? group_values : 1), output.size());
    if (is_packed) {
      unpack_bits(input.take(packed_bytes(count, bit_width)).data(), bit_width, output.first(count));
    } else {
      T repeated = 0;
      const std::string_view bytes = input.take(packed_bytes(1, bit_width));
      bytes.copy(reinterpret_cast<char*>(&repeated), bytes.size());
      std::fill_n(output.begin(), count, repeated);
    }
    output = output.subspan(count);
  }
}

uint64_t take_zigzag(byte_cursor& input) {
  const uint64_t folded = input.take_varint();
  return (folded >> 1U) ^ (0 - (folded & 1U));
}

/// Blocks of differences, each cut into parts that have their own bit width. Sums wrap around.
buffer<uint64_t> decode_deltas(byte_cursor& input, size_t count) {
  const auto block_values = static_cast<uint32_t>(input.take_varint());
  const auto part_count = static_cast<uint32_t>(input.take_varint());
  const uint64_t total = input.take_varint();
  uint64_t running = take_zigzag(input);
  const size_t part_values = part_count == 0 ? 0 : block_values / part_count;
  if (part_values == 0 || part_values % group_values != 0 || total != count)
    throw damage{"The header of the delta encoding is damaged."};

  buffer<uint64_t> numbers{count};
  numbers[0] = running;
  std::span<uint64_t> rest = std::span{numbers}.subspan(1);
  while (!rest.empty()) {
    const uint64_t least_delta = take_zigzag(input);
    for (const uint8_t bit_width : input.take(part_count)) {
      if (rest.empty())
        break;
      if (bit_width > 64)
        throw damage{"Differences are packed in {} bits.", bit_width};
      const std::span<uint64_t> part = rest.first(std::min(part_values, rest.size()));
      unpack_bits(input.take(packed_bytes(part.size(), bit_width)).data(), bit_width, part);
      // The last part is filled up, save by some writers at the very end of a page.
      const size_t filling = packed_bytes(part_values, bit_width) - packed_bytes(part.size(), bit_width);
      input.take(std::min(filling, input.rest().size()));
      for (uint64_t& number : part)
        number = running += number + least_delta;
      rest = rest.subspan(part.size());
    }
  }
  return numbers;
}

template <class Stored, class Wide>
shared_array<Wide> widened(const char* bytes, size_t count) {
  buffer<Wide> numbers{count};
  Wide* const output = numbers.data();
  for (size_t index = 0; index < count; ++index)
    output[index] = load<Stored>(bytes + (index * sizeof(Stored)));
  return numbers.share();
}

column decode_fixed_size(std::string_view bytes, const leaf& stored, size_t count) {
  const std::string_view all = byte_cursor{bytes}.take(count * value_bytes(stored));
  switch (stored.physical) {
  case physical_type::int32:
    return column::of_integers(widened<int32_t, int64_t>(all.data(), count));
  case physical_type::int64:
    return column::of_integers(widened<int64_t, int64_t>(all.data(), count));
  case physical_type::float32:
    return column::of_reals(widened<float, double>(all.data(), count));
  case physical_type::float64:
    return column::of_reals(widened<double, double>(all.data(), count));
  default:
    buffer<uint32_t> offsets{count + 1};
    for (size_t index = 0; index <= count; ++index)
      offsets[index] = static_cast<uint32_t>(index * stored.fixed_bytes);
    return column::of_texts(offsets.share(), buffer<char>{all}.share());
  }
}

/// All first bytes, then all second bytes, and so on.
column decode_byte_streams(std::string_view bytes, const leaf& stored, size_t count) {
  const size_t width = value_bytes(stored);
  if (bytes.size() != count * width)
    throw damage{"{} bytes cannot hold {} values of {} bytes.", bytes.size(), count, width};
  buffer<char> joined{bytes.size()};
  char* const output = joined.data();
  for (size_t index = 0; index < count; ++index)
    for (size_t stream = 0; stream < width; ++stream)
      output[(index * width) + stream] = bytes[(stream * count) + index];
  return decode_fixed_size(text_of(joined), stored, count);
}

column decode_plain_bytes(byte_cursor input, size_t count) {
  buffer<uint32_t> offsets{count + 1};
  buffer<char> bytes{input.rest().size() + copy_step_bytes};
  char* const start = bytes.data();
  char* next = start;
  offsets[0] = 0;
  for (uint32_t& end : std::span{offsets}.subspan(1)) {
    next = copy_padded(next, input.take_counted());
    end = static_cast<uint32_t>(next - start);
  }
  bytes.resize(next - start);
  return column::of_texts(offsets.share(), bytes.share());
}

/// All lengths, then all bytes. With `shares_prefixes`, each value first repeats the start of the one before.
column decode_delta_bytes(byte_cursor input, size_t count, bool shares_prefixes) {
  const buffer<uint64_t> prefixes =
      shares_prefixes ? decode_deltas(input, count) : buffer<uint64_t>{count, 0};
  const buffer<uint64_t> suffixes = decode_deltas(input, count);
  buffer<uint32_t> offsets{count + 1};
  offsets[0] = 0;
  for (size_t index = 0, previous_size = 0; index < count; ++index) {
    const size_t prefix = static_cast<uint32_t>(prefixes[index]);
    const size_t size = prefix + static_cast<uint32_t>(suffixes[index]);
    if (prefix > previous_size || offsets[index] + size > max_page_bytes)
      throw damage{"The lengths of the values are damaged, or add up to more than {} MiB.",
                   max_page_bytes >> 20U};
    offsets[index + 1] = static_cast<uint32_t>(offsets[index] + size);
    previous_size = size;
  }
  buffer<char> bytes{offsets.back() + copy_step_bytes};
  for (size_t index = 0; index < count; ++index) {
    char* const start = bytes.data() + offsets[index];
    const size_t prefix = static_cast<uint32_t>(prefixes[index]);
    if (prefix > 0)
      std::memcpy(start, bytes.data() + offsets[index - 1], prefix);
    copy_padded(start + prefix, input.take(static_cast<uint32_t>(suffixes[index])));
  }
  bytes.resize(offsets.back());
  return column::of_texts(offsets.share(), bytes.share());
}

column decode_delta_integers(byte_cursor input, const leaf& stored, size_t count) {
  buffer<uint64_t> numbers = decode_deltas(input, count);
  if (stored.physical == physical_type::int32)
    for (uint64_t& number : numbers)
      number = static_cast<uint64_t>(int64_t{static_cast<int32_t>(number)});
  return column::of_integers(numbers.share().as<int64_t>());
}

column decode_booleans(byte_cursor input, bool is_in_runs, size_t count) {
  buffer<uint8_t> truths{count};
  if (is_in_runs)
    decode_runs(input.take_counted(), 1, truths);
  else
    unpack_bits(input.take(packed_bytes(count, 1)).data(), 1, std::span{truths});
  buffer<int64_t> numbers{count};
  std::ranges::transform(truths, numbers.data(), [](uint8_t truth) { return truth & 1U; });
  return column::of_integers(numbers.share());
}

column check_sizes(column values, const leaf& stored) {
  for (size_t row = 0; stored.fixed_bytes != 0 && row < values.size(); ++row)
    if (values.flat_text(row).size() != stored.fixed_bytes)
      throw damage{"A value does not have the column's {} bytes.", stored.fixed_bytes};
  return values;
}

} // namespace

size_t value_bytes(const leaf& stored) {
  if (stored.physical == physical_type::int32 || stored.physical == physical_type::float32)
    return sizeof(int32_t);
  return stored.fixed_bytes == 0 ? sizeof(int64_t) : stored.fixed_bytes;
}

void byte_cursor::refuse_end() {
  throw damage{"The data ends before its last value."};
}

uint64_t byte_cursor::take_varint() {
  uint64_t number = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(take(1).front());
    number |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80)
      return number;
  }
  throw damage{"A number is longer than 64 bits."};
}

void decode_runs(std::string_view bytes, unsigned bit_width, std::span<uint8_t> output) {
  decode_runs_into(byte_cursor{bytes}, bit_width, output);
}

void decode_runs(std::string_view bytes, unsigned bit_width, std::span<uint32_t> output) {
  decode_runs_into(byte_cursor{bytes}, bit_width, output);
}

void decode_packed_levels(byte_cursor& input, unsigned bit_width, std::span<uint8_t> output) {
  const std::string_view packed = input.take(packed_bytes(output.size(), bit_width));
  size_t bit = 0;
  for (uint8_t& level : output) {
    level = 0;
    for (const size_t end = bit + bit_width; bit < end; ++bit)
      level = (level << 1U) | ((static_cast<uint8_t>(packed[bit / 8]) >> (7 - (bit % 8))) & 1U);
  }
}

column decode_values(std::string_view bytes, encoding used, const leaf& stored, size_t count) {
  const physical_type physical = stored.physical;
  const bool is_bytes = physical == physical_type::bytes;
  const byte_cursor input{bytes};
  if (count == 0)
    used = encoding::plain;
  if (physical == physical_type::boolean) {
    if (used == encoding::plain || used == encoding::runs)
      return decode_booleans(input, used == encoding::runs, count);
  } else if (used == encoding::plain) {
    return is_bytes ? decode_plain_bytes(input, count) : decode_fixed_size(bytes, stored, count);
  } else if (used == encoding::byte_streams && !is_bytes) {
    return decode_byte_streams(bytes, stored, count);
  } else if (used == encoding::delta_integers &&
             (physical == physical_type::int32 || physical == physical_type::int64)) {
    return decode_delta_integers(input, stored, count);
  } else if ((used == encoding::delta_lengths || used == encoding::delta_prefixes) &&
             (is_bytes || physical == physical_type::fixed_bytes)) {
    return check_sizes(decode_delta_bytes(input, count, used == encoding::delta_prefixes), stored);
  }
  throw damage{"Encoding {} is unknown, or does not suit the column's type.", number_of(used)};
}

} // namespace volley::parquet
