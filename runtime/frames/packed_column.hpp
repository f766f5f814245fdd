#pragma once

#include "runtime/columns/column_builder.hpp"

namespace volley {

/// Integers as their distance from `min`, in as few whole bytes as `max` needs. Any one can be read in place.
struct packed_integers {
  int64_t min = 0;
  int64_t max = 0;
  shared_array<char> data;

  /// 0, 1, 2, 4 or 8 bytes.
  size_t width() const;
  /// What the stored numbers are counted from. Full-width values are stored as they are.
  int64_t base() const { return width() == sizeof(int64_t) ? 0 : min; }

  int64_t at(size_t index) const;
  void unpack(size_t first, std::span<int64_t> output) const;
  void gather(row_span rows, int64_t* output) const;
};

/// A column as frames and join tables hold it. Each buffer is aligned to 8 and zeroed up to the
/// next multiple of 8, so that a message can refer to it without a copy.
struct packed_column {
  layout shape = layout::integers;
  size_t rows = 0;
  null_flags nulls;
  packed_integers numbers; ///< Integers, the bits of reals, or the codes of text.
  shared_array<uint32_t> offsets;
  shared_array<char> bytes;
  std::shared_ptr<const column> dictionary;
  std::vector<packed_column> children;

  bool holds_numbers() const { return shape == layout::integers || shape == layout::reals; }

  column unpack(size_t first, size_t count) const;
  column unpack() const { return unpack(0, rows); }
  void unpack_into(size_t first, size_t count, column_builder& output) const;
  column gather(row_span picked) const;
  column gather_or_null(row_span picked) const;
  value value_at(size_t row) const;

  /// Asks the processor to start loading these rows.
  void prefetch(size_t first, size_t count) const;
};

/// Coded text stays coded if its dictionary is small.
packed_column pack(const column& source);
std::vector<packed_column> pack(const batch& source);

/// `pack(source.gather(picked))`, without widening numbers on the way.
packed_column pack_rows(const packed_column& source, row_span picked);

/// One after the other. There must be at least one.
packed_column concatenate(std::span<const packed_column> parts);

batch unpack(std::span<const packed_column> columns, size_t first, size_t count);

/// The same lengths, starting at 0.
shared_array<uint32_t> offsets_from_zero(std::span<const uint32_t> offsets);

/// A copy in the form that `packed_column` asks of its buffers.
shared_array<char> padded_copy(std::span<const char> bytes);

} // namespace volley
