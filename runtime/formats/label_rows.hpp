#pragma once

#include "runtime/formats/input_description.hpp"

#include <span>

/// Rows that people add to a table, and that are none of its data.
namespace volley {

/// How the last row of a whole file starts, if it adds up the others and no other starts alike.
std::string start_of_totals_row(std::string_view text, const input_format& format);

/// A symbol such as `kg`, `°C` or `km/h`, or a word in brackets.
bool is_unit(std::string_view cell);

/// Whether a row of several cells holds some unit, and otherwise only blanks and dashes.
bool is_units_row(std::span<const std::string> cells);

} // namespace volley
