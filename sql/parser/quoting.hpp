#pragma once

#include "runtime/columns/data_type.hpp"

/// For those who write SQL.
namespace volley {

std::string quoted_name(std::string_view name);
std::string quoted_text(std::string_view text);

/// `"name" TYPE`, as in the list after EXTEND.
std::string column_declaration(const field& column);

} // namespace volley
