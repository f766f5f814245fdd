#pragma once

#include <optional>
#include <string>

/// Scripts, plans and properties, which are UTF-8. Any failure is a `query_error`.
namespace volley {

std::string text_of_file(const std::string& path);

/// The next line of standard input, with its newline if it has one. Nothing at the end.
std::optional<std::string> read_input_line();

} // namespace volley
