#pragma once

#include "runtime/storage/front_coded_texts.hpp"

#include <atomic>
#include <mutex>

namespace volley {

/// The sorted dictionary of a stored text column. Once enough rows have asked for its entries, it keeps a
/// decoded copy, which lets a function run once for each entry. All the copies together take a bounded share
/// of the memory budget, and those that went unused for longest are dropped first. Thread-safe.
class stored_dictionary {
public:
  explicit stored_dictionary(front_coded_texts entries) : entries_{std::move(entries)} {}
  stored_dictionary(const stored_dictionary&) = delete;
  stored_dictionary& operator=(const stored_dictionary&) = delete;
  ~stored_dictionary();

  const front_coded_texts& entries() const { return entries_; }

  /// Coded text if there is a decoded copy, and otherwise flat text.
  column texts_of(buffer<uint32_t> codes, null_flags nulls) const;

private:
  class copies;

  size_t copy_bytes() const { return entries_.decoded_bytes + (size_t{entries_.count} * sizeof(uint32_t)); }
  std::shared_ptr<const column> decoded_for(size_t rows) const;

  front_coded_texts entries_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const column> decoded_;
  mutable size_t rows_without_copy_ = 0;
  mutable std::atomic<uint64_t> last_use_ = 0;
};

} // namespace volley
