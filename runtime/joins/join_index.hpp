#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace volley {

/// Finds the build rows that have a code, which stands for a key. Code 0 is never found.
///
/// A row is given as a link: its number plus one, or 0 for none. The rows of one code form a chain, of which
/// the index holds only the head.
class join_index {
public:
  virtual ~join_index() = default;

  /// Clearing comes first, in pieces that threads can share.
  virtual size_t piece_count() const = 0;
  virtual void clear_piece(size_t number) = 0;

  /// Adds rows from `first_row` on, and sets `next[row]` to the link that follows each. Threads may add at
  /// once.
  virtual void add(std::span<const uint64_t> codes, uint32_t first_row, uint32_t* next) = 0;

  /// Gives the head of each code's chain.
  virtual void find(std::span<const uint64_t> codes, uint32_t* heads) const = 0;
};

/// An array, for codes up to `greatest_code`.
std::unique_ptr<join_index> make_direct_index(uint64_t greatest_code);

/// A hash table in which nearly every search touches one cache line.
std::unique_ptr<join_index> make_hashed_index(size_t rows);

/// Sorts the build rows, sorts what it is asked for, and merges the two. All rows must be added in one call.
std::unique_ptr<join_index> make_sorted_index();

} // namespace volley
