#pragma once

#include <string_view>

namespace volley {

inline constexpr size_t longest_table_name_bytes = 255;

/// Refuses a name that is not fit for a URL or a segment's id. No name ever becomes part of a file's path.
void check_table_name(std::string_view name, size_t longest_bytes = longest_table_name_bytes);

/// A query's columns that have no name of their own are called `EXPR$0` and so on.
inline bool can_name_column(std::string_view name) {
  return !name.empty() && !name.starts_with("EXPR$");
}

} // namespace volley
