#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace volley {

/// The known name that `name` most likely misspells, for a "Did you mean" hint. Case is ignored.
std::optional<std::string> closest_name(std::string_view name, std::span<const std::string> known);

} // namespace volley
