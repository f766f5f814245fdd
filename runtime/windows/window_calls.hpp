#pragma once

#include "runtime/aggregates/aggregate_calls.hpp"

namespace volley {

enum class frame_unit : uint8_t {
  rows,
  range,  ///< Distances between values of the one order key. Without distances, any keys will do.
  groups, ///< Runs of rows that agree on the order keys.
};

/// The rows of its partition that a window function sees. The default is SQL's.
///
/// Each end is a distance from the current row: negative for PRECEDING, the integer 0 for CURRENT ROW, and
/// NULL for UNBOUNDED. A frame that ends before it starts is empty.
struct window_frame {
  frame_unit unit = frame_unit::range;
  value start;
  value end = 0;

  bool operator==(const window_frame&) const = default;
};

/// Whether it is one of the functions that need OVER, such as RANK or LAG. Case is ignored.
bool is_window_function(std::string_view name);
std::vector<std::string> window_function_names();

/// Like `make_aggregate_call`, for those functions and for any aggregate.
aggregate_call make_window_call(std::string_view name, std::vector<expression> arguments, bool distinct,
                                const call_context& context = {});

/// Throws unless the frame can be measured along order keys of these types. Distances in time are
/// milliseconds.
void check_frame(const window_frame& frame, const std::vector<data_type>& order_types);

} // namespace volley
