#include "runtime/storage/stored_dictionary.hpp"

#include <unordered_set>

namespace volley {
namespace {

constexpr size_t copies_share_of_memory = 8;
/// Reading an entry alone takes about as long as decoding so many in order.
constexpr size_t entries_per_lone_read = 8;
constexpr size_t always_copied_bytes = size_t{64} << 10U;

size_t most_copied_bytes() {
  return memory::limit_bytes() / copies_share_of_memory;
}

column decode_whole(const front_coded_texts& entries) {
  buffer<uint32_t> offsets{size_t{entries.count} + 1};
  buffer<char> bytes;
  bytes.reserve(entries.decoded_bytes);
  text_reader reader;
  offsets[0] = 0;
  for (uint32_t entry = 0; entry < entries.count; ++entry) {
    bytes.append(reader.read(entries, entry));
    offsets[entry + 1] = bytes.size();
  }
  return column::of_texts(offsets.share(), bytes.share());
}

} // namespace

/// The dictionaries that hold a decoded copy. Its lock comes before any dictionary's.
class stored_dictionary::copies {
public:
  /// It outlives every dictionary, as it is never destroyed.
  static copies& of_process() {
    static auto* const instance = new copies;
    return *instance;
  }

  /// Advances with each new copy, which is all that choosing among the older ones needs.
  uint64_t now() const { return clock_.load(std::memory_order_relaxed); }

  void add(const stored_dictionary& holder) {
    const std::scoped_lock lock{mutex_};
    holder.last_use_ = ++clock_;
    holders_.insert(&holder);
    held_bytes_ += holder.copy_bytes();
    if (held_bytes_ > most_copied_bytes())
      drop_oldest();
  }

  void remove(const stored_dictionary& holder) {
    const std::scoped_lock lock{mutex_};
    held_bytes_ -= holders_.erase(&holder) * holder.copy_bytes();
  }

private:
  /// Drops more than it must, so that it seldom has to sort.
  void drop_oldest() {
    std::vector<std::pair<uint64_t, const stored_dictionary*>> by_use;
    by_use.reserve(holders_.size());
    for (const stored_dictionary* holder : holders_)
      by_use.emplace_back(holder->last_use_, holder);
    std::ranges::sort(by_use);
    for (const auto& [last_use, holder] : by_use) {
      if (held_bytes_ <= most_copied_bytes() / 4 * 3)
        break;
      holders_.erase(holder);
      held_bytes_ -= holder->copy_bytes();
      const std::scoped_lock lock{holder->mutex_};
      holder->decoded_.reset();
      holder->rows_without_copy_ = 0;
    }
  }

  std::mutex mutex_;
  std::atomic<uint64_t> clock_ = 0;
  std::unordered_set<const stored_dictionary*> holders_;
  size_t held_bytes_ = 0;
};

stored_dictionary::~stored_dictionary() {
  copies::of_process().remove(*this);
}

std::shared_ptr<const column> stored_dictionary::decoded_for(size_t rows) const {
  std::unique_lock lock{mutex_};
  last_use_.store(copies::of_process().now(), std::memory_order_relaxed);
  if (decoded_)
    return decoded_;
  rows_without_copy_ += rows;
  const bool pays = rows_without_copy_ * entries_per_lone_read >= entries_.count;
  const bool fits = copy_bytes() <= always_copied_bytes ||
                    (copy_bytes() <= most_copied_bytes() / 4 && !memory::is_short(copy_bytes()));
  if (!pays || !fits)
    return nullptr;
  auto made = decoded_ = std::make_shared<const column>(decode_whole(entries_));
  lock.unlock();
  copies::of_process().add(*this);
  return made;
}

column stored_dictionary::texts_of(buffer<uint32_t> codes, null_flags nulls) const {
  constexpr size_t rows_ahead = 8;
  // A whole batch is the start of a scan, which will go on to ask for every entry.
  const size_t expected_rows = codes.size() >= batch_rows ? entries_.count : codes.size();
  if (auto decoded = decoded_for(expected_rows))
    return column::of_codes(codes.share(), std::move(decoded), std::move(nulls));
  column_builder texts{type_kind::text};
  text_reader reader;
  for (size_t row = 0; row < codes.size(); ++row) {
    if (row + rows_ahead < codes.size())
      entries_.prefetch(codes[row + rows_ahead]);
    texts.add_text(!nulls.empty() && nulls[row] != 0 ? std::string_view{}
                                                     : reader.read(entries_, codes[row]));
  }
  return texts.finish().with_nulls(std::move(nulls));
}

} // namespace volley
