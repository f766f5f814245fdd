#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace volley {

std::string to_base64(std::string_view bytes);

/// The padding may be left out. Empty if it is not base64.
std::optional<std::string> from_base64(std::string_view text);

} // namespace volley
