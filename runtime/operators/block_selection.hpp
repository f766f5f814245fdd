#pragma once

#include "runtime/kernels/selection.hpp"
#include "runtime/storage/segment.hpp"

#include <array>

namespace volley {

/// A bit for each row of a block.
using block_bitmap = std::array<uint64_t, bitmap_words_for(segment_block_rows)>;

/// The rows of one block of a segment that have passed a scan's filters so far. They are a bitmap for as long
/// as the filters give bitmaps, and then a list.
class block_selection {
public:
  block_selection(size_t first, size_t count);

  size_t first() const { return first_; }
  size_t block() const { return first_ / segment_block_rows; }
  size_t block_rows() const { return block_rows_; }
  size_t size() const { return size_; }
  bool is_whole() const { return size_ == block_rows_; }

  /// Empty once `keep` has dropped a row.
  std::span<const uint64_t> bitmap() const {
    return {bitmap_.data(), has_bitmap_ ? bitmap_words_for(block_rows_) : 0};
  }
  /// Counted from the start of the segment.
  row_span rows();

  /// Must come before any `keep`.
  void keep_marked(const block_bitmap& marked);
  /// `kept` are positions among the rows selected so far.
  void keep(buffer<uint32_t> kept);

private:
  size_t first_;
  size_t block_rows_;
  size_t size_;
  bool has_bitmap_ = true;
  block_bitmap bitmap_{};
  buffer<uint32_t> rows_; ///< Listed when first needed.
};

} // namespace volley
