#include "runtime/text/text_limits.hpp"

#include "runtime/base/error.hpp"
#include "runtime/json/json_text.hpp"
#include "runtime/text/unicode.hpp"

namespace volley {

std::string quotable_part(std::string_view text) {
  constexpr size_t most_units = 100;
  const size_t bytes = utf16_prefix_bytes(text.substr(0, 4 * most_units), most_units);
  return as_valid_utf8(text.substr(0, bytes)) + (bytes < text.size() ? "..." : "");
}

void check_pattern_size(std::string_view pattern) {
  constexpr size_t most_bytes = size_t{1} << 20U;
  if (pattern.size() > most_bytes)
    throw query_error{error_category::invalid_input, "The pattern [{}] is longer than 1 MiB.",
                      quotable_part(pattern)};
}

} // namespace volley
