#pragma once

#include "runtime/aggregates/aggregate_calls.hpp"
#include "runtime/windows/window_frame.hpp"

namespace volley {

/// Whether it is one of the functions that need OVER, such as RANK or LAG. Case is ignored.
bool is_window_function(std::string_view name);
std::vector<std::string> window_function_names();

/// Like `make_aggregate_call`, for those functions and for any aggregate.
aggregate_call make_window_call(std::string_view name, std::vector<expression> arguments, bool distinct,
                                const call_context& context = {});

/// Throws unless the frame can be measured along order keys of these types.
void check_frame(const window_frame& frame, const std::vector<data_type>& order_types);

} // namespace volley
