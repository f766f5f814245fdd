#pragma once

#include "runtime/base/error.hpp"

namespace volley {

/// An error for a person to read. If it has a place within `sql`, that line is shown with carets under it.
/// `first_line` is the number to show for the first line of `sql`.
std::string error_text(const query_error& error, std::string_view sql = {}, int64_t first_line = 1);

} // namespace volley
