#include "runtime/operators/block_selection.hpp"

#include "runtime/base/error.hpp"

namespace volley {

block_selection::block_selection(size_t first, size_t count)
    : first_{first}, block_rows_{count}, size_{count} {
  std::fill_n(bitmap_.begin(), count / bitmap_word_bits, UINT64_MAX);
  if (count % bitmap_word_bits != 0)
    bitmap_[count / bitmap_word_bits] = (uint64_t{1} << (count % bitmap_word_bits)) - 1;
}

row_span block_selection::rows() {
  if (rows_.size() != size_) {
    rows_.resize(size_ + bitmap_word_bits);
    rows_.resize(kernels::list_set_bits(bitmap(), first_, rows_.data()));
  }
  return rows_.span();
}

void block_selection::keep_marked(const block_bitmap& marked) {
  VOLLEY_ASSERT(has_bitmap_);
  std::ranges::transform(bitmap_, marked, bitmap_.begin(), std::bit_and{});
  size_ = kernels::count_set_bits(bitmap_);
}

void block_selection::keep(buffer<uint32_t> kept) {
  if (kept.size() == size_)
    return;
  if (is_whole())
    std::ranges::for_each(kept, [first = static_cast<uint32_t>(first_)](uint32_t& row) { row += first; });
  else if (!kept.empty())
    std::ranges::for_each(kept, [selected = rows().data()](uint32_t& row) { row = selected[row]; });
  rows_ = std::move(kept);
  size_ = rows_.size();
  has_bitmap_ = false;
}

} // namespace volley
