#pragma once

#include "runtime/base/error.hpp"
#include "runtime/text/ascii.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace volley {

enum class token_kind : uint8_t { word, quoted_name, string, number, symbol, end };

struct token {
  token_kind kind = token_kind::end;
  std::string text;        ///< A word in capitals; a quoted name or a string without its quotes and escapes.
  std::string_view source; ///< As it was written.
  source_span span;
};

/// The last token is of the kind `end`. The tokens point into `sql`.
std::vector<token> tokenize(std::string_view sql);

} // namespace volley
