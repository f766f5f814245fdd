#pragma once

#include "runtime/storage/stored_dictionary.hpp"
#include "runtime/storage/stored_numbers.hpp"

#include <optional>

namespace volley {

/// Makes a read give text as integers: for each code its entry here, or the code itself if this is empty.
using code_numbering = std::optional<std::span<const uint32_t>>;

/// A column as a segment holds it. Any row can be read in place.
struct stored_values {
  layout shape = layout::integers;
  size_t rows = 0;
  stored_numbers nulls; ///< 1 for a NULL row.
  stored_numbers
      numbers;        ///< Integers, reals, the codes of text, or the offsets of lists (one more than rows).
  double divisor = 0; ///< If not 0, each real is its number divided by this. Otherwise its bits.
  std::shared_ptr<const stored_dictionary> dictionary;
  std::vector<stored_values> children;

  /// All text in `values` must be coded, with a sorted dictionary.
  static stored_values of(const column& values);

  bool has_nulls() const { return nulls.max != 0; }
  bool is_all_null() const { return nulls.min != 0; }
  bool holds_numbers() const { return shape == layout::integers || shape == layout::reals; }
  /// Whether a read gives one number for each row.
  bool gives_numbers(const code_numbering& numbering) const {
    return holds_numbers() || (shape == layout::texts && numbering);
  }

  column read(size_t first, size_t count, const code_numbering& numbering = {}) const;
  /// Those of `count` rows from `first` on whose bit is set, which are `marked`. Only where it gives numbers,
  /// and none is NULL.
  column read_marked(size_t first, size_t count, std::span<const uint64_t> bitmap, size_t marked,
                     const code_numbering& numbering) const;
  column gather(row_span picked, const code_numbering& numbering = {}) const;

  /// Of `count` lists: one more than that, counted from the column's first element.
  buffer<uint32_t> offsets(size_t first, size_t count) const;
};

} // namespace volley
