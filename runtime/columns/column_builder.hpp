#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/columns/gather.hpp"
#include "runtime/memory/buffer.hpp"

namespace volley {

/// Grows a flat column, by single values or by whole columns.
class column_builder {
public:
  explicit column_builder(const data_type& type);
  /// For values laid out like `example`.
  explicit column_builder(const column& example);

  size_t size() const { return size_; }
  size_t size_bytes() const;
  /// Of text.
  std::string_view text(size_t row) const {
    return {bytes_.data() + offsets_[row], offsets_[row + 1] - offsets_[row]};
  }

  void add_integer(int64_t integer) {
    numbers_.push_back(integer);
    ++size_;
  }
  void add_real(double real) { add_integer(__builtin_bit_cast(int64_t, real)); }
  void add_text(std::string_view text) {
    bytes_.append(text);
    close_row(bytes_.size());
  }
  /// Adds `count` numbers for the caller to fill in; a real is given by its bits.
  int64_t* add_numbers(size_t count) {
    size_ += count;
    return numbers_.extend(count);
  }
  void add_null();
  void add_value(const value& added);
  void add_row(const column& source, size_t row);
  void add_all(const column& source);
  /// Makes room for so many rows in all.
  void reserve(size_t rows);
  /// Makes room for these, so that adding them copies nothing twice.
  void reserve_for(std::span<const column> parts);

  /// To add a list, add its elements here and then call `close_list`.
  column_builder& elements() { return children_.front(); }
  void close_list() { close_row(elements().size()); }

  /// Hands over the rows so far, and starts again empty.
  column finish();

private:
  void close_row(size_t end_offset) {
    if (end_offset > UINT32_MAX) [[unlikely]]
      refuse_column_size();
    offsets_.push_back(static_cast<uint32_t>(end_offset));
    ++size_;
  }
  void add_offsets(std::span<const uint32_t> offsets);
  void start();

  layout layout_;
  size_t size_ = 0;
  buffer<uint8_t> nulls_; ///< Ends at the last NULL so far.
  buffer<int64_t> numbers_;
  buffer<uint32_t> offsets_;
  buffer<char> bytes_;
  std::vector<column_builder> children_;
};

column make_column(const data_type& type, std::span<const value> values);

/// `count` copies of one value. Text comes out coded, with a dictionary of one entry.
column repeat_value(const data_type& type, const value& repeated, size_t count);

} // namespace volley
