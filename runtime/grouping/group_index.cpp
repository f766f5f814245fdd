#include "runtime/grouping/group_index.hpp"

#include "runtime/hashing/group_table.hpp"
#include "runtime/kernels/integers.hpp"
#include "runtime/kernels/selection.hpp"

namespace volley {
namespace {

class dense_index final : public group_index {
public:
  dense_index(size_t words, bool lanes) : lane_bits_{lanes ? 2U : 0U}, size_{words << lane_bits_} {}

  size_t size() const override { return size_; }
  size_t size_bytes() const override { return seen_.size() + seen_bits_.span().size_bytes(); }

  void reset(uint64_t first_word, size_t /*expected_groups*/) override {
    // A byte is marked by a plain store, but bits stay in the cache for eight times as many groups.
    constexpr size_t most_marked_bytes = size_t{256} << 10U;
    first_word_ = static_cast<int64_t>(first_word);
    next_group_ = 0;
    first_unseen_ = 0;
    seen_.clear();
    seen_bits_.clear();
    if (size_ <= most_marked_bytes)
      seen_.resize(size_, 0);
    else
      seen_bits_.resize((size_ + word_bits - 1) / word_bits, 0);
  }

  buffer<uint32_t> find_or_add(std::span<const column> keys) override {
    const auto words = keys.front().integers();
    buffer<uint32_t> groups{words.size()};
    kernels::narrow(words, first_word_, sizeof(uint32_t), reinterpret_cast<char*>(groups.data()));
    if (lane_bits_ > 0)
      kernels::spread_over_lanes({groups.data(), groups.size()}, lane_bits_);
    mark(groups.span());
    return groups;
  }

  std::optional<group_chunk> take_groups() override {
    if (next_group_ >= size_)
      return std::nullopt;
    constexpr size_t stride = 1024;
    buffer<uint32_t> groups{batch_rows + word_bits};
    size_t count = 0;
    for (; next_group_ < size_ && count + stride <= batch_rows; next_group_ += stride)
      count += list_seen(next_group_, std::min(stride, size_ - next_group_), groups.data() + count);
    groups.resize(count);

    buffer<int64_t> words{count};
    std::ranges::transform(groups, words.begin(), [shift = lane_bits_, first = first_word_](uint32_t group) {
      return first + (group >> shift);
    });
    return group_chunk{{column::of_integers(words.share())}, std::move(groups)};
  }

private:
  static constexpr size_t word_bits = 64;

  void mark(row_span groups) {
    if (seen_bits_.empty()) {
      while (first_unseen_ < size_ && seen_[first_unseen_] != 0)
        ++first_unseen_;
      if (first_unseen_ == size_)
        return;
      uint8_t* const seen = seen_.data();
#pragma GCC unroll 4
      for (const uint32_t group : groups)
        seen[group] = 1;
      return;
    }
    uint64_t* const bits = seen_bits_.data();
    for (const uint32_t group : groups)
      bits[group / word_bits] |= uint64_t{1} << (group % word_bits);
  }

  size_t list_seen(size_t first, size_t count, uint32_t* groups) const {
    if (!seen_bits_.empty())
      return kernels::list_set_bits(
          seen_bits_.span().subspan(first / word_bits, (count + word_bits - 1) / word_bits), first, groups);
    size_t listed = 0;
    for (size_t group = first; group < first + count; ++group) {
      groups[listed] = group;
      listed += seen_[group];
    }
    return listed;
  }

  unsigned lane_bits_;
  size_t size_;
  int64_t first_word_ = 0;
  buffer<uint8_t> seen_;
  buffer<uint64_t> seen_bits_;
  size_t first_unseen_ = 0; ///< Once every group has been seen, marking can stop.
  size_t next_group_ = 0;
};

bool starts_with_long_runs(std::span<const int64_t> words) {
  constexpr size_t sampled_rows = 64;
  size_t changes = 0;
  for (size_t row = 1; row < sampled_rows && row < words.size(); ++row)
    changes += words[row] != words[row - 1] ? 1 : 0;
  return words.size() >= sampled_rows && changes <= 2;
}

class hash_index final : public group_index {
public:
  hash_index(size_t word_count, size_t text_count) : table_{word_count, text_count} {}

  size_t size() const override { return table_.size(); }
  size_t size_bytes() const override { return table_.size_bytes(); }

  void reset(uint64_t /*first_word*/, size_t expected_groups) override {
    table_.reset(expected_groups);
    keys_ = {};
    next_group_ = 0;
  }

  buffer<uint32_t> find_or_add(std::span<const column> keys) override {
    if (keys.size() > 1 || !starts_with_long_runs(keys.front().integers()))
      return table_.find_or_add(keys);
    // Rows in time order give each time bucket a run, which is looked up once.
    const auto words = keys.front().integers();
    buffer<uint32_t> groups{words.size()};
    groups[0] = 1;
    std::transform(words.begin() + 1, words.end(), words.begin(), groups.begin() + 1, std::not_equal_to{});
    const buffer<uint32_t> starts = nonzero_positions(groups.span());
    const column first_keys = gather(keys.front(), starts.span());
    const buffer<uint32_t> found = table_.find_or_add({&first_keys, 1});
    for (size_t run = 0; run < starts.size(); ++run)
      std::fill(&groups[starts[run]], run + 1 < starts.size() ? &groups[starts[run + 1]] : groups.end(),
                found[run]);
    return groups;
  }

  std::optional<group_chunk> take_groups() override {
    if (next_group_ == table_.size())
      return std::nullopt;
    if (next_group_ == 0)
      keys_ = {table_.take_keys(), table_.size()};
    const size_t first = next_group_;
    const size_t count = std::min(batch_rows, keys_.rows - first);
    next_group_ += count;
    return group_chunk{keys_.slice(first, count).columns, consecutive_rows(first, count)};
  }

private:
  group_table table_;
  batch keys_;
  size_t next_group_ = 0;
};

} // namespace

std::unique_ptr<group_index> make_dense_index(size_t words, bool lanes) {
  return std::make_unique<dense_index>(words, lanes);
}

std::unique_ptr<group_index> make_hash_index(size_t word_count, size_t text_count) {
  return std::make_unique<hash_index>(word_count, text_count);
}

} // namespace volley
