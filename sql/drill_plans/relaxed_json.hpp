#pragma once

#include "runtime/json/json.hpp"

namespace volley::drill {

/// Reads JSON that may have keys without quotes, and `//` and `/* */` comments.
json parse_relaxed_json(std::string_view text);

/// How many bytes of white space and comments `text` starts with.
size_t blank_length(std::string_view text);

} // namespace volley::drill
