#include "runtime/columns/key_encoding.hpp"

#include "runtime/columns/column_builder.hpp"

#include <bit>
#include <cmath>
#include <limits>

namespace volley {
namespace {

// Each value starts with one of these, so that a shorter list sorts before a NULL, and that before a value.
constexpr char end_mark = 0;
constexpr char null_mark = 1;
constexpr char value_mark = 2;
/// Follows a zero byte within text, where `end_mark` would end it.
constexpr char escape_mark = 1;
constexpr uint64_t sign_bit = uint64_t{1} << 63U;

/// Its own inverse.
int64_t flip_if_negative(int64_t bits) {
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

int64_t ordered_integer(double real) {
  // Adding zero turns -0 into 0.
  const double canonical = std::isnan(real) ? std::numeric_limits<double>::quiet_NaN() : real + 0.0;
  return flip_if_negative(std::bit_cast<int64_t>(canonical));
}

void encode_integer(int64_t integer, std::string& output) {
  const uint64_t big_endian = __builtin_bswap64(static_cast<uint64_t>(integer) ^ sign_bit);
  output.append(reinterpret_cast<const char*>(&big_endian), sizeof big_endian);
}

void encode_row(const column& source, size_t row, std::string& output) {
  output += source.is_null(row) ? null_mark : value_mark;
  if (source.is_null(row))
    return;
  switch (source.physical_layout()) {
  case layout::integers:
    encode_integer(source.integers()[row], output);
    break;
  case layout::reals:
    encode_integer(ordered_integer(source.reals()[row]), output);
    break;
  case layout::texts:
    for (const char byte : source.text(row)) {
      output += byte;
      if (byte == 0)
        output += escape_mark;
    }
    output.append(2, end_mark);
    break;
  case layout::lists:
    for (size_t element = source.offsets()[row]; element < source.offsets()[row + 1]; ++element)
      encode_row(source.elements(), element, output);
    output += end_mark;
    break;
  case layout::structs:
    for (const column& member : source.fields())
      encode_row(member, row, output);
    break;
  }
}

int64_t decode_integer(const char*& input) {
  uint64_t big_endian = 0;
  std::memcpy(&big_endian, input, sizeof big_endian);
  input += sizeof big_endian;
  return static_cast<int64_t>(__builtin_bswap64(big_endian) ^ sign_bit);
}

std::string decode_text(const char*& input) {
  std::string text;
  while (input[0] != 0 || input[1] != end_mark) {
    text += input[0];
    input += input[0] == 0 ? 2 : 1;
  }
  input += 2;
  return text;
}

value decode_value(const char*& input, const data_type& type) {
  if (*input++ == null_mark)
    return {};
  value::list parts;
  switch (type.physical_layout()) {
  case layout::integers:
    return decode_integer(input);
  case layout::reals:
    return std::bit_cast<double>(flip_if_negative(decode_integer(input)));
  case layout::texts:
    return decode_text(input);
  case layout::lists:
    while (*input != end_mark)
      parts.push_back(decode_value(input, type.element()));
    ++input;
    break;
  case layout::structs:
    for (const field& member : type.fields())
      parts.push_back(decode_value(input, member.type));
    break;
  }
  return parts;
}

} // namespace

column reals_as_ordered_integers(const column& reals) {
  buffer<int64_t> ordered{reals.size()};
  std::ranges::transform(reals.reals(), ordered.begin(), ordered_integer);
  return column::of_integers(ordered.share(), reals.nulls());
}

column ordered_integers_as_reals(const column& integers) {
  buffer<int64_t> bits{integers.size()};
  std::ranges::transform(integers.integers(), bits.begin(), flip_if_negative);
  return column::of_reals(bits.share().as<double>(), integers.nulls());
}

column encode_nested(const column& nested) {
  column_builder encoded{type_kind::binary};
  std::string bytes;
  for (size_t row = 0; row < nested.size(); ++row) {
    bytes.clear();
    encode_row(nested, row, bytes);
    encoded.add_text(bytes);
  }
  return encoded.finish().with_nulls(nested.nulls());
}

column decode_nested(const column& encoded, const data_type& type) {
  column_builder nested{type};
  for (size_t row = 0; row < encoded.size(); ++row) {
    const char* input = encoded.text(row).data();
    nested.add_value(encoded.is_null(row) ? value{} : decode_value(input, type));
  }
  return nested.finish();
}

column as_key(const column& values) {
  const layout shape = values.physical_layout();
  if (shape == layout::reals)
    return reals_as_ordered_integers(values);
  return shape == layout::lists || shape == layout::structs ? encode_nested(values) : values;
}

column from_key(const column& key, const data_type& type) {
  const layout shape = type.physical_layout();
  if (shape == layout::reals)
    return ordered_integers_as_reals(key);
  return shape == layout::lists || shape == layout::structs ? decode_nested(key, type) : key;
}

} // namespace volley
