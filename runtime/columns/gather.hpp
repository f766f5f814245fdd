#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/memory/buffer.hpp"

/// Ways to pick and join rows of any layout.
namespace volley {

/// In `gather_or_null`, stands for a row of NULLs.
inline constexpr uint32_t no_row = UINT32_MAX;

/// The given rows, in that order; they may repeat. Coded text keeps its dictionary.
column gather(const column& source, row_span rows);
batch gather(const batch& source, row_span rows);

/// Like `gather`, with NULL for each `no_row`.
column gather_or_null(const column& source, row_span rows);

/// The picked rows of a list column: their new offsets, and the positions of their elements.
struct list_selection {
  shared_array<uint32_t> offsets;
  buffer<uint32_t> elements;
};
list_selection select_lists(std::span<const uint32_t> offsets, row_span rows);

/// Each value as a list of one, which is how a multi-value column holds it. NULL stays NULL.
column as_lists_of_one(const column& source);

bool has_empty_list(const column& lists);
bool has_several_elements(const column& lists);

/// The one element of each row, or NULL for none. No row may have several.
column only_elements(const column& lists);

/// For each of `used_elements`, the row that holds it.
buffer<uint32_t> owners_of_elements(const column& lists);

/// Coded text as flat text; any other column as it is.
column flatten(const column& source);

/// The elements that the rows of a list column hold, without those that slicing left behind.
column used_elements(const column& lists);

/// One after the other. There must be at least one. Text stays coded if all share a dictionary.
column concatenate(std::span<const column> parts);
batch concatenate(std::span<const batch> parts);

/// NULL wherever either is.
null_flags either_null(const null_flags& left, const null_flags& right);

/// The positions of the flags that are, or are not, zero.
buffer<uint32_t> rows_where(std::span<const uint8_t> flags, bool set);

/// `first`, `first + 1` and so on.
buffer<uint32_t> consecutive_rows(size_t first, size_t count);

/// Throws the error for a column whose offsets would pass 32 bits.
[[noreturn]] void refuse_column_size();

} // namespace volley
