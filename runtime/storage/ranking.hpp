#pragma once

#include "runtime/base/shared_tasks.hpp"
#include "runtime/frames/packed_column.hpp"

#include <atomic>

namespace volley {

/// Numbers the distinct texts of several sorted dictionaries 0, 1, 2... in text order, and maps each
/// dictionary's codes to those ranks. With it, a table's text column can be grouped, joined and sorted as
/// small dense integers. It holds no text of its own, and depends only on the dictionaries, so every worker
/// gets the same.
class ranking {
public:
  /// Opens a source's dictionary; null if it has none.
  using dictionary_opener = std::function<std::shared_ptr<const column>(size_t source)>;

  ranking(size_t source_count, dictionary_opener open);

  /// The rest may be used once these are complete.
  shared_tasks& build_tasks() { return tasks_; }

  size_t size() const { return entry_of_rank_.size(); }
  size_t size_bytes() const { return size_bytes_; }

  int64_t rank_of(size_t source, size_t code) const { return rank_of_entry_[first_entries_[source] + code]; }
  /// The ranks, as integers, of a source's coded text, of lists of it, or of its codes as integers.
  column ranks_of(size_t source, const column& coded) const;
  /// The same for consecutive rows of the stored column, without unpacking its codes first.
  column ranks_of(size_t source, const packed_column& stored, size_t first, size_t count) const;

  /// The reverse of `ranks_of`.
  column decode(const column& ranks) const;

private:
  /// The entries between two splitting texts, which one task ranks among themselves.
  struct piece {
    std::vector<uint32_t> first_codes; ///< For each source.
    buffer<uint32_t> entry_of_rank;
    uint32_t first_rank = 0;
  };

  void split_into_pieces();
  void rank_piece(size_t number);
  void place_pieces();
  void shift_piece(size_t number);
  column texts_of(std::span<const int64_t> ranks, const null_flags& nulls) const;

  shared_tasks tasks_;
  std::vector<std::shared_ptr<const column>> dictionaries_;
  std::vector<uint32_t> first_entries_; ///< Entries are numbered through all the dictionaries.
  std::vector<piece> pieces_;           ///< While building; the last only marks the ends.
  buffer<uint32_t> rank_of_entry_;
  buffer<uint32_t> entry_of_rank_;
  std::shared_ptr<const column> all_texts_; ///< Of a small ranking, which decodes to coded text.
  std::atomic<size_t> size_bytes_ = 0;
};

} // namespace volley
