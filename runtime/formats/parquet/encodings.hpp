#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/formats/parquet/schema.hpp"
#include "runtime/memory/buffer.hpp"

/// Decodes the parts of a page. Its bytes must be padded, and may hold anything: a fault throws `damage`.
namespace volley::parquet {

class byte_cursor {
public:
  explicit byte_cursor(std::string_view bytes) : rest_{bytes} {}

  std::string_view rest() const { return rest_; }

  std::string_view take(size_t count) {
    if (count > rest_.size()) [[unlikely]]
      refuse_end();
    const std::string_view taken{rest_.data(), count};
    rest_.remove_prefix(count);
    return taken;
  }

  /// Bytes that follow their count, which takes four.
  std::string_view take_counted() {
    uint32_t count = 0;
    std::memcpy(&count, take(sizeof count).data(), sizeof count);
    return take(count);
  }

  uint64_t take_varint();

private:
  [[noreturn]] static void refuse_end();

  std::string_view rest_;
};

/// Of any type but BOOLEAN and BYTE_ARRAY.
size_t value_bytes(const leaf& stored);

/// Fills `output` from runs of one value and runs of packed values, each of `bit_width` bits.
void decode_runs(std::string_view bytes, unsigned bit_width, std::span<uint8_t> output);
void decode_runs(std::string_view bytes, unsigned bit_width, std::span<uint32_t> output);

/// The older packing of levels, which starts with the highest bit.
void decode_packed_levels(byte_cursor& input, unsigned bit_width, std::span<uint8_t> output);

/// `count` values, none NULL, in any encoding but the dictionary's. Whole numbers come as integers, and FLOAT
/// and DOUBLE as reals. All else comes as bytes.
column decode_values(std::string_view bytes, encoding used, const leaf& stored, size_t count);

} // namespace volley::parquet
