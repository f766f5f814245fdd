#include "runtime/catalog/table_name.hpp"

#include "runtime/base/error.hpp"
#include "runtime/json/json_text.hpp"

#include <algorithm>

namespace volley {

void check_table_name(std::string_view name, size_t longest_bytes) {
  const auto is_forbidden = [](unsigned char letter) { return letter == '/' || letter < ' '; };
  if (name.empty() || name.size() > longest_bytes || name.starts_with('.') ||
      std::ranges::any_of(name, is_forbidden) || !is_valid_utf8(name))
    throw query_error{error_category::invalid_input, "[{}] cannot be the name of a table.",
                      as_valid_utf8(name)}
        .hint("A name has 1 to {} bytes, does not start with a dot, and holds no slash or control character.",
              longest_bytes);
}

} // namespace volley
