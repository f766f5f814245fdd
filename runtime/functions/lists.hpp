#pragma once

#include "runtime/functions/kernel.hpp"

/// Small operations on columns of arrays and of multi-value rows.
namespace volley {

inline uint32_t list_length(const column& lists, size_t row) {
  return lists.offsets()[row + 1] - lists.offsets()[row];
}

/// A NULL row counts as empty.
bool has_one_each(const column& lists);

/// The offsets into `used_elements(lists)`.
shared_array<uint32_t> offsets_from_zero(const column& lists);

/// The greatest answer in each list; `for_empty` where there is none. `answers` starts at the first list.
truths any_in_each(truths answers, row_span offsets, truth for_empty);

/// Each list of texts as one text, with `null` for a NULL element. A NULL list gives the empty text.
column join_texts(const column& lists, const operand& separator);

/// Multi-value rows, in which a lone NULL element is a NULL row.
column as_multi_value(shared_array<uint32_t> offsets, const column& elements, null_flags nulls = {});

} // namespace volley
