#pragma once

#include <string>
#include <string_view>

/// Bounds on what a query's texts, which may be any row's, can cost.
namespace volley {

/// The start of any bytes, as UTF-8, to quote in a message.
std::string quotable_part(std::string_view text);

/// Refuses a pattern, a format or a path above 1 MiB, since parsing one takes many times its size.
void check_pattern_size(std::string_view pattern);

} // namespace volley
