#pragma once

#include "runtime/columns/value.hpp"
#include "runtime/json/json.hpp"

namespace volley {

/// Booleans become 0 and 1, and an object its text.
value value_of(const json& content);

} // namespace volley
