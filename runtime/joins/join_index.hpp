#pragma once

#include "runtime/base/shared_tasks.hpp"
#include "runtime/memory/buffer.hpp"

#include <atomic>

namespace volley {

/// The codes of some consecutive build rows.
struct coded_rows {
  uint32_t first_row = 0;
  buffer<uint64_t> codes;
};

/// Finds the build rows that have a code, which stands for a key. Code 0 is never found.
///
/// It answers with a link: 0 for no row, a row's number plus one, or a place in a list where the rows of one
/// code lie side by side, in their order.
class join_index {
public:
  static constexpr size_t most_rows = INT32_MAX - 1;
  using part_coder = std::function<coded_rows(size_t part)>;

  virtual ~join_index() = default;

  /// The rest may be used when these tasks are complete.
  virtual void add_build_tasks(size_t part_count, part_coder code_part, shared_tasks& tasks) = 0;

  virtual void find(std::span<const uint64_t> codes, uint32_t* links) const = 0;

  /// If not, every link is a row's number plus one.
  bool has_lists() const { return has_lists_; }

  /// Gives the row that a link stands for, and moves the link to the next one, or to 0.
  uint32_t take_row(uint32_t& link) const {
    if ((link & list_flag) == 0)
      return std::exchange(link, 0) - 1;
    const uint32_t entry = lists_[link - list_flag];
    link = (entry & list_flag) != 0 ? link + 1 : 0;
    return entry & ~list_flag;
  }

  void prefetch(uint32_t link) const {
    __builtin_prefetch(lists_.data() + ((link & list_flag) != 0 ? link - list_flag : 0));
  }

protected:
  /// On a link, it marks a place in the lists. On an entry of the lists, it says that another follows.
  static constexpr uint32_t list_flag = uint32_t{1} << 31U;

  explicit join_index(size_t listed_rows) : lists_{listed_rows} {}

  buffer<uint32_t> lists_;
  std::atomic<bool> has_lists_ = false;
};

/// With `needs_rows` false, a link says only whether there is any row.
struct index_needs {
  size_t rows = 0;
  bool needs_rows = true;
};

/// An array, for codes up to `greatest_code`.
std::unique_ptr<join_index> make_direct_index(index_needs needs, uint64_t greatest_code);

/// A hash table in which nearly every search touches one cache line.
std::unique_ptr<join_index> make_hashed_index(index_needs needs);

/// Sorts the build rows, sorts what it is asked for, and merges the two.
std::unique_ptr<join_index> make_sorted_index(size_t rows);

} // namespace volley
