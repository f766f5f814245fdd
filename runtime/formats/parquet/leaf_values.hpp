#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/formats/parquet/schema.hpp"

#include <optional>

/// Gives a leaf's stored values their meaning.
namespace volley::parquet {

/// Undoes the compact forms of what was just decoded. Afterwards dates are milliseconds, INT96 times are
/// microseconds, half floats are reals, and decimals of up to 18 digits are unscaled integers.
column normalize(column decoded, const leaf& stored);

/// Normalized values as the type `wanted`, where that takes no detour through text and none can be bad. The
/// order of the values is kept. Text is not checked to be UTF-8.
std::optional<column> convert_directly(const column& values, const leaf& stored, type_kind wanted);

/// Spells a normalized value with all its digits.
void append_spelling(std::string& output, const column& values, size_t row, const leaf& stored);

} // namespace volley::parquet
