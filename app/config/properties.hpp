#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace volley {

struct property {
  std::string key;
  std::string value;
  size_t line = 0; ///< Where it starts, from 1.
};

/// Reads a Java properties file: `key = value` or `key: value`, comments after `#` or `!`, and a backslash to
/// escape a character or to continue a line. The text is UTF-8, and blanks around a value are dropped.
std::vector<property> parse_properties(std::string_view text);

} // namespace volley
