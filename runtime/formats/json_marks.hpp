#pragma once

#include "runtime/memory/buffer.hpp"

#include <string_view>

/// Passes over JSON text 64 bytes at a time. The text must be padded.
namespace volley {

/// One bit for each byte of a text. All bits are set for at least 128 bytes past its end.
struct json_marks {
  buffer<uint64_t> string_stops; ///< Quotes, backslashes and control characters.
  buffer<uint64_t> token_stops;  ///< Quotes, brackets, commas, spaces and control characters.
};

void mark_json(std::string_view text, json_marks& marks);

/// Where the last of the objects and arrays that follow each other in `text` ends. It gives up at anything
/// that looks broken, and gives 0 if none came before that.
size_t last_closed_container_end(std::string_view text);

} // namespace volley
