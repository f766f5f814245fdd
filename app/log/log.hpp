#pragma once

#include <string_view>

/// The server's log, on standard error. A message is one line, whatever text it quotes.
namespace volley {

void log_info(std::string_view message);
void log_warning(std::string_view message);

} // namespace volley
