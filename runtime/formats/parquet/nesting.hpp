#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/formats/parquet/schema.hpp"

/// Parquet keeps only the leaves of nested values, and gives each entry two levels. The definition level
/// says how far down its path nothing is NULL or empty; the repetition level, which list it adds an element
/// to.
namespace volley::parquet {

struct leaf_entries {
  column values;                     ///< One for each entry; NULL unless it is defined all the way down.
  shared_array<uint8_t> definitions; ///< Empty if the leaf's level is 0, and likewise the next.
  shared_array<uint8_t> repetitions;
};

/// Flags the levels that do not reach `least`.
null_flags levels_below(std::span<const uint8_t> levels, uint8_t least);

/// Builds a top-level column from all its leaves. A map becomes a list of key and value.
column assemble(const shape& root, std::span<const leaf_entries> leaves);

/// The reverse, for a column in which every value may be NULL.
std::vector<leaf_entries> take_apart(const shape& root, const column& values);

} // namespace volley::parquet
