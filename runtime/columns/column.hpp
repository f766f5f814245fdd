#pragma once

#include "runtime/columns/data_type.hpp"
#include "runtime/columns/value.hpp"
#include "runtime/memory/shared_array.hpp"

#include <cstdint>
#include <string_view>
#include <vector>

namespace volley {

/// One byte for each row, 1 where it is NULL. Empty means that no row is.
using null_flags = shared_array<uint8_t>;

/// Positions of rows within a column.
using row_span = std::span<const uint32_t>;

/// Immutable values of one layout. Copies and slices share their memory.
///
/// Numbers are always flat. Text is either flat (offsets into bytes) or coded (codes into a dictionary).
/// What a NULL row holds is arbitrary but safe to read, and a NULL list has no elements. The bytes of text,
/// if it has any, are padded; see `padded_bytes.hpp`.
class column {
public:
  column() = default;

  static column of_integers(shared_array<int64_t> values, null_flags nulls = {});
  static column of_reals(shared_array<double> values, null_flags nulls = {});
  /// Row `i` is the bytes from `offsets[i]` to `offsets[i + 1]`. The first offset need not be 0.
  static column of_texts(shared_array<uint32_t> offsets, shared_array<char> bytes, null_flags nulls = {});
  /// `dictionary` is flat text without NULLs. It may repeat entries and hold ones that no row uses. Batches
  /// that share a dictionary share the pointer, so what was computed for its entries can be kept.
  static column of_codes(shared_array<uint32_t> codes, std::shared_ptr<const column> dictionary,
                         null_flags nulls = {});
  /// Row `i` is the elements from `offsets[i]` to `offsets[i + 1]`. The first offset need not be 0.
  static column of_lists(shared_array<uint32_t> offsets, column elements, null_flags nulls = {});
  static column of_structs(std::vector<column> fields, null_flags nulls = {});

  layout physical_layout() const { return layout_; }
  size_t size() const { return size_; }

  bool may_have_nulls() const { return !nulls_.empty(); }
  bool is_null(size_t row) const { return !nulls_.empty() && nulls_[row] != 0; }
  const null_flags& nulls() const { return nulls_; }

  std::span<const int64_t> integers() const { return numbers<int64_t>(); }
  std::span<const double> reals() const { return numbers<double>(); }
  template <class Number>
  std::span<const Number> numbers() const {
    return {reinterpret_cast<const Number*>(values_.data()), size_};
  }

  bool is_coded() const { return dictionary_ != nullptr; }
  /// Of coded text.
  row_span codes() const { return positions_.span(); }
  const std::shared_ptr<const column>& dictionary() const { return dictionary_; }
  /// Of flat text and of lists: one more than there are rows.
  std::span<const uint32_t> offsets() const { return positions_.span(); }
  /// The codes or offsets, to build another column on them.
  const shared_array<uint32_t>& shared_positions() const { return positions_; }
  /// The numbers' bytes or the flat text's, to build another column on them.
  const shared_array<char>& shared_bytes() const { return values_; }

  /// Of flat or coded text.
  std::string_view text(size_t row) const {
    return dictionary_ ? dictionary_->flat_text(positions_[row]) : flat_text(row);
  }
  std::string_view flat_text(size_t row) const {
    return {values_.data() + positions_[row], positions_[row + 1] - positions_[row]};
  }

  /// Of lists. It may hold elements before the first row's and after the last row's.
  const column& elements() const { return children_->front(); }
  const std::vector<column>& fields() const { return *children_; }

  column slice(size_t first, size_t count) const;
  column with_nulls(null_flags nulls) const;

  /// Slow: for literals, messages and tests.
  value value_at(size_t row) const;

  /// About what these rows take when written out flat.
  size_t size_bytes() const;

private:
  layout layout_ = layout::integers;
  size_t size_ = 0;
  null_flags nulls_;
  shared_array<char> values_;
  shared_array<uint32_t> positions_;
  std::shared_ptr<const column> dictionary_;
  std::shared_ptr<const std::vector<column>> children_;
};

/// How many rows sources put in a batch, so that a pipeline's columns stay in the processor's cache.
inline constexpr size_t batch_rows = 4096;

/// Columns of equal length. It can have rows but no columns, as under `COUNT(*)`, and any number of rows.
struct batch {
  std::vector<column> columns;
  size_t rows = 0;

  batch slice(size_t first, size_t count) const;
  size_t size_bytes() const;
};

} // namespace volley
