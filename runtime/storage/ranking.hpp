#pragma once

#include "runtime/base/shared_tasks.hpp"
#include "runtime/storage/front_coded_texts.hpp"

#include <atomic>

namespace volley {

/// Numbers the distinct texts of several sorted dictionaries 0, 1, 2... in text order, and maps each
/// dictionary's codes to those ranks. With it, a table's text column can be grouped, joined and sorted as
/// small dense integers. It holds no text of its own, and depends only on the dictionaries, so every worker
/// gets the same.
class ranking {
public:
  /// Opens a source's dictionary; empty if it has none.
  using dictionary_opener = std::function<front_coded_texts(size_t source)>;

  ranking(size_t source_count, dictionary_opener open);

  /// The rest may be used once these are complete.
  shared_tasks& build_tasks() { return tasks_; }

  size_t size() const { return entry_of_rank_.size(); }
  size_t size_bytes() const { return size_bytes_; }

  /// The rank of each of a source's codes. Empty if the source holds every text, so that its codes are the
  /// ranks.
  std::span<const uint32_t> ranks_of_codes(size_t source) const;

  /// The texts of ranks, or of lists of them.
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
  std::vector<front_coded_texts> dictionaries_;
  std::vector<uint32_t> first_entries_; ///< Entries are numbered through all the dictionaries.
  std::vector<piece> pieces_;           ///< While building; the last only marks the ends.
  buffer<uint32_t> rank_of_entry_;
  buffer<uint32_t> entry_of_rank_;
  std::shared_ptr<const column> all_texts_; ///< Of a small ranking, which decodes to coded text.
  std::atomic<size_t> size_bytes_ = 0;
};

} // namespace volley
