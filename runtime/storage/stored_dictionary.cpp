#include "runtime/storage/stored_dictionary.hpp"

#include "runtime/columns/gather.hpp"
#include "runtime/memory/padded_bytes.hpp"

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
  buffer<char> bytes{entries.decoded_bytes + copy_step_bytes};
  text_reader reader;
  offsets[0] = 0;
  for (uint32_t entry = 0; entry < entries.count; ++entry)
    offsets[entry + 1] =
        copy_padded(bytes.data() + offsets[entry], reader.read(entries, entry)) - bytes.data();
  bytes.resize(entries.decoded_bytes);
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
      holder->decoded_ = {};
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

size_t stored_dictionary::copy_bytes() const {
  const size_t entry_bytes = entries_.decoded_bytes + (size_t{entries_.count} * sizeof(uint32_t));
  return has_few_repeats() ? entry_bytes * 3 / 2 : entry_bytes;
}

stored_dictionary::decoded_copy stored_dictionary::decode() const {
  column entries = decode_whole(entries_);
  if (has_few_repeats()) {
    buffer<uint32_t> codes{rows_};
    codes_.read(0, {codes.data(), rows_});
    size_t row_bytes = rows_ * sizeof(uint32_t); // The few repeats may be of a very long entry.
    for (const uint32_t code : codes)
      row_bytes += entries.flat_text(code).size();
    if (row_bytes <= copy_bytes())
      return {std::make_shared<const column>(volley::gather(entries, codes.span())), true};
  }
  return {std::make_shared<const column>(std::move(entries))};
}

stored_dictionary::decoded_copy stored_dictionary::copy_for(size_t rows) const {
  std::unique_lock lock{mutex_};
  last_use_.store(copies::of_process().now(), std::memory_order_relaxed);
  if (decoded_.texts)
    return decoded_;
  // A whole batch is the start of a scan, which will go on to ask for every entry.
  rows_without_copy_ += rows >= batch_rows ? entries_.count : rows;
  const bool pays = rows_without_copy_ * entries_per_lone_read >= entries_.count;
  const bool fits = copy_bytes() <= always_copied_bytes ||
                    (copy_bytes() <= most_copied_bytes() / 4 && !memory::is_short(copy_bytes()));
  if (!pays || !fits)
    return {};
  decoded_copy made = decoded_ = decode();
  lock.unlock();
  copies::of_process().add(*this);
  return made;
}

column stored_dictionary::read(size_t first, size_t count, null_flags nulls) const {
  decoded_copy copy = copy_for(count);
  if (copy.is_by_row)
    return copy.texts->slice(first, count).with_nulls(std::move(nulls));
  buffer<uint32_t> codes{count};
  codes_.read(first, {codes.data(), count});
  return texts_of(std::move(codes), std::move(nulls), std::move(copy));
}

column stored_dictionary::gather(row_span picked, null_flags nulls) const {
  decoded_copy copy = copy_for(picked.size());
  if (copy.is_by_row)
    return volley::gather(*copy.texts, picked).with_nulls(std::move(nulls));
  buffer<int64_t> wide{picked.size()};
  codes_.gather(picked, wide.data());
  buffer<uint32_t> codes{picked.size()};
  kernels::narrow(wide.span(), 0, sizeof(uint32_t), reinterpret_cast<char*>(codes.data()));
  return texts_of(std::move(codes), std::move(nulls), std::move(copy));
}

column stored_dictionary::texts_of(buffer<uint32_t> codes, null_flags nulls, decoded_copy copy) const {
  if (copy.texts)
    return column::of_codes(codes.share(), std::move(copy.texts), std::move(nulls));
  constexpr size_t rows_ahead = 8;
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
