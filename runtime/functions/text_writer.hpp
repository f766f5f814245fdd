#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/memory/buffer.hpp"

namespace volley {

/// No function makes a longer text, so that one row cannot take a node's memory.
inline constexpr size_t max_text_bytes = size_t{1} << 28;

/// Throws unless `count` pieces of `piece_bytes` fit in `max_text_bytes`.
void check_text_size(size_t piece_bytes, size_t count = 1);

/// Builds a text column in place, each row from any number of pieces.
class text_writer {
public:
  explicit text_writer(size_t expected_rows);

  void append(std::string_view piece) { bytes_.append(piece); }
  void append(char byte) { bytes_.push_back(byte); }
  void append_repeated(std::string_view piece, size_t count);

  /// Room for up to `most_bytes`. Pass the end of what was written to `commit`.
  char* room(size_t most_bytes) {
    bytes_.reserve(bytes_.size() + most_bytes + 1);
    return bytes_.end();
  }
  void commit(const char* end) { bytes_.resize(end - bytes_.data()); }

  size_t row_bytes() const { return bytes_.size() - offsets_.back(); }

  /// Makes the current row NULL.
  void set_null();

  void end_row() {
    if (row_bytes() > max_text_bytes || bytes_.size() > UINT32_MAX) [[unlikely]]
      refuse_size();
    offsets_.push_back(static_cast<uint32_t>(bytes_.size()));
  }

  column finish();

private:
  [[noreturn]] void refuse_size() const;

  buffer<uint32_t> offsets_;
  buffer<char> bytes_;
  buffer<uint8_t> nulls_; ///< Ends at the last NULL so far.
};

} // namespace volley
