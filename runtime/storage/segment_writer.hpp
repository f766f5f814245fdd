#pragma once

#include "runtime/sorting/row_order.hpp"
#include "runtime/storage/table.hpp"

namespace volley {

/// Encodes rows, sorted by `order`, as a new segment under `storage_folder`, and describes it.
///
/// Columns get the types that Druid stores: booleans and times other than `__time` become BIGINT. The values
/// of a multi-value row are sorted, save in `unsorted_columns`, and a column in which no row has several
/// becomes single-valued.
segment_summary write_segment(const std::string& storage_folder, std::string relative_path,
                              time_interval interval, std::span<const field> fields, const batch& rows,
                              std::span<const std::string> unsorted_columns = {},
                              std::span<const order_key> order = {});

} // namespace volley
