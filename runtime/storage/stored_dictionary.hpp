#pragma once

#include "runtime/storage/front_coded_texts.hpp"
#include "runtime/storage/stored_numbers.hpp"

#include <atomic>
#include <mutex>

namespace volley {

/// Turns the codes of a stored text column into text. Once enough rows have asked for its entries, it keeps a
/// decoded copy, which lets a function run once for each entry. If few entries repeat, that would save
/// little, and the copy holds each row's text instead, so that a scan reads it in order.
///
/// All the copies together take a bounded share of the memory budget, and those that went unused for longest
/// are dropped first. Thread-safe.
class stored_dictionary {
public:
  stored_dictionary(front_coded_texts entries, stored_numbers codes, size_t rows)
      : entries_{std::move(entries)}, codes_{std::move(codes)}, rows_{rows} {}
  stored_dictionary(const stored_dictionary&) = delete;
  stored_dictionary& operator=(const stored_dictionary&) = delete;
  ~stored_dictionary();

  const front_coded_texts& entries() const { return entries_; }

  /// Both give coded or flat text.
  column read(size_t first, size_t count, null_flags nulls) const;
  column gather(row_span picked, null_flags nulls) const;

private:
  class copies;

  struct decoded_copy {
    std::shared_ptr<const column> texts; ///< Null if there is none.
    bool is_by_row = false;
  };

  bool has_few_repeats() const { return rows_ * 3 <= size_t{entries_.count} * 4; }
  size_t copy_bytes() const;
  decoded_copy decode() const;
  decoded_copy copy_for(size_t rows) const;
  column texts_of(buffer<uint32_t> codes, null_flags nulls, decoded_copy copy) const;

  front_coded_texts entries_;
  stored_numbers codes_;
  size_t rows_;
  mutable std::mutex mutex_;
  mutable decoded_copy decoded_;
  mutable size_t rows_without_copy_ = 0;
  mutable std::atomic<uint64_t> last_use_ = 0;
};

} // namespace volley
