#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// Text as a terminal shows it.
namespace volley {

/// Spells out whatever could move the cursor, reorder the line or break UTF-8: `\n`, `\x1b`, `\u202e`.
std::string visible_text(std::string_view text);

/// How many cells visible text fills: two for a wide character, none for a combining one.
size_t display_width(std::string_view text);

/// Visible text, cut with an ellipsis if it is wider than `width`.
std::string shortened(std::string_view text, size_t width);

/// The beginning of the text, of at most `bytes`, cut between characters.
std::string_view whole_characters(std::string_view text, size_t bytes);

/// `1 row`, `1,234 rows`.
std::string counted(uint64_t count, std::string_view noun);

} // namespace volley
