#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/memory/buffer.hpp"

/// Hashes that are the same on every node, since they decide where a row goes.
namespace volley {

uint64_t hash_bytes(std::span<const char> bytes, uint64_t seed = 0);

/// One hash for each row of these columns, of any layout. Equal rows, NULLs included, hash alike.
buffer<uint64_t> hash_rows(std::span<const column> keys, size_t rows);

} // namespace volley
