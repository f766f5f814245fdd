#pragma once

#include <string>
#include <string_view>

namespace volley {

/// Changes only ASCII letters, as names and keywords need.
inline std::string in_capitals(std::string_view word) {
  std::string capitals{word};
  for (char& letter : capitals)
    if (letter >= 'a' && letter <= 'z')
      letter = static_cast<char>(letter - 'a' + 'A');
  return capitals;
}

} // namespace volley
