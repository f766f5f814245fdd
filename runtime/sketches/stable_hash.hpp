#pragma once

#include "runtime/columns/column.hpp"

/// The hashes that sketches count. Stored sketches hold them, so they can never change. None is 0.
namespace volley {

constexpr uint64_t stable_hash(uint64_t word) {
  word += 0x9E3779B97F4A7C15;
  word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9;
  word = (word ^ (word >> 27)) * 0x94D049BB133111EB;
  word ^= word >> 31;
  return word == 0 ? 1 : word;
}

/// Of values of any layout. NULL stays NULL.
column stable_hashes(const column& values);

} // namespace volley
