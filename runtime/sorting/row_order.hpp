#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/memory/buffer.hpp"

namespace volley {

struct order_key {
  uint32_t column = 0;
  bool descending = false;
  bool nulls_last = false;
};

/// The rows' numbers in sorted order. Equal rows keep their order.
buffer<uint32_t> sorted_order(const batch& rows, std::span<const order_key> keys);

/// `rows` itself if it is sorted already.
batch sort_rows(const batch& rows, std::span<const order_key> keys);

/// Negative if `left` sorts first under this key, zero if neither does.
int compare_for(const order_key& key, const value& left, const value& right);

/// The rows that sort strictly before the one row of `cutoff`, in their own order.
buffer<uint32_t> rows_before(const batch& rows, const batch& cutoff, std::span<const order_key> keys);

} // namespace volley
