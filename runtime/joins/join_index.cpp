#include "runtime/joins/join_index.hpp"

#include "runtime/memory/buffer.hpp"
#include "runtime/sorting/word_sort.hpp"

#include <array>
#include <atomic>

namespace volley {
namespace {

constexpr size_t cached_bytes = size_t{512} << 10U;
constexpr size_t prefetch_distance = 32;

/// Calls `visit` for each number below `count`, and if the table is large, `fetch` some numbers earlier.
template <class Fetch, class Visit>
void for_each_fetched(size_t count, size_t table_bytes, const Fetch& fetch, const Visit& visit) {
  size_t number = 0;
  if (table_bytes > cached_bytes) {
    for (size_t ahead = 0; ahead < std::min(prefetch_distance, count); ++ahead)
      fetch(ahead);
    for (; number + prefetch_distance < count; ++number) {
      fetch(number + prefetch_distance);
      visit(number);
    }
  }
  for (; number < count; ++number)
    visit(number);
}

/// An index that starts as an array of zeros.
template <class Entry>
class array_index : public join_index {
public:
  size_t piece_count() const final { return (size_bytes() + piece_bytes - 1) / piece_bytes; }

  void clear_piece(size_t number) final {
    const size_t first = number * piece_bytes;
    std::memset(reinterpret_cast<char*>(entries_) + first, 0, std::min(piece_bytes, size_bytes() - first));
  }

protected:
  explicit array_index(size_t size) : size_{size}, room_{size_bytes() + alignof(Entry)} {
    void* start = room_.data();
    size_t room_bytes = room_.size();
    entries_ = static_cast<Entry*>(std::align(alignof(Entry), size_bytes(), start, room_bytes));
  }

  Entry* entries() const { return entries_; }
  size_t size() const { return size_; }
  size_t size_bytes() const { return size_ * sizeof(Entry); }

private:
  static constexpr size_t piece_bytes = size_t{4} << 20U;

  size_t size_;
  buffer<char> room_;
  Entry* entries_;
};

uint32_t push_link(uint32_t& head, size_t row) {
  return std::atomic_ref{head}.exchange(row + 1, std::memory_order_relaxed);
}

class direct_index final : public array_index<uint32_t> {
public:
  explicit direct_index(uint64_t greatest_code) : array_index{greatest_code + 1} {}

  void add(std::span<const uint64_t> codes, uint32_t first_row, uint32_t* next) override {
    uint32_t* const heads = entries();
    // Backwards, so that a chain keeps the rows' order.
    const size_t last = codes.size() - 1;
    for_each_fetched(
        codes.size(), size_bytes(), [&](size_t done) { __builtin_prefetch(heads + codes[last - done], 1); },
        [&](size_t done) {
          const size_t row = first_row + last - done;
          next[row] = codes[last - done] == 0 ? 0 : push_link(heads[codes[last - done]], row);
        });
  }

  void find(std::span<const uint64_t> codes, uint32_t* found) const override {
    const uint32_t* const heads = entries();
    for_each_fetched(
        codes.size(), size_bytes() / 4, [&](size_t row) { __builtin_prefetch(heads + codes[row]); },
        [&](size_t row) { found[row] = heads[codes[row]]; });
  }
};

struct alignas(64) hash_bucket {
  static constexpr size_t slots = 5;

  std::array<uint64_t, slots> codes;
  std::array<uint32_t, slots> heads;
  uint32_t has_overflowed; ///< Some code that belongs here lies in the next bucket.

  /// Without a branch, which would be mispredicted while the line is still on its way.
  uint32_t head_of(uint64_t code) const {
    uint32_t head = 0;
    for (size_t slot = 0; slot < slots; ++slot)
      head |= heads[slot] & (0 - static_cast<uint32_t>(codes[slot] == code));
    return head;
  }

  /// The first slot that is free or has the code, or `slots`.
  size_t slot_for(uint64_t code) {
    unsigned usable = 1U << slots;
    for (size_t slot = 0; slot < slots; ++slot) {
      const uint64_t held = std::atomic_ref{codes[slot]}.load(std::memory_order_relaxed);
      usable |= (static_cast<unsigned>(held == 0) | static_cast<unsigned>(held == code)) << slot;
    }
    return __builtin_ctz(usable);
  }
};

class hashed_index final : public array_index<hash_bucket> {
public:
  explicit hashed_index(size_t rows) : array_index{bucket_count_for(rows)} {}

  void add(std::span<const uint64_t> codes, uint32_t first_row, uint32_t* next) override {
    const buffer<uint32_t> homes = homes_of(codes);
    const size_t last = codes.size() - 1;
    for_each_fetched(
        codes.size(), size_bytes(),
        [&](size_t done) { __builtin_prefetch(entries() + homes[last - done], 1); },
        [&](size_t done) {
          const size_t index = last - done;
          next[first_row + index] =
              codes[index] == 0 ? 0 : push_link(claim_head(homes[index], codes[index]), first_row + index);
        });
  }

  void find(std::span<const uint64_t> codes, uint32_t* heads) const override {
    const buffer<uint32_t> homes = homes_of(codes);
    const hash_bucket* const buckets = entries();
    for_each_fetched(
        codes.size(), size_bytes(), [&](size_t row) { __builtin_prefetch(buckets + homes[row]); },
        [&](size_t row) {
          size_t number = homes[row];
          uint32_t head = buckets[number].head_of(codes[row]);
          while (buckets[number].has_overflowed > head) [[unlikely]] {
            number = after(number);
            head = buckets[number].head_of(codes[row]);
          }
          heads[row] = head;
        });
  }

private:
  static size_t bucket_count_for(size_t rows) {
    // Two buckets at least, so that one never overflows and every search ends.
    const size_t roomy = rows + 2;
    return roomy * sizeof(hash_bucket) <= cached_bytes
               ? roomy
               : std::max(cached_bytes / sizeof(hash_bucket), rows * 2 / 5);
  }

  size_t after(size_t number) const { return number + 1 == size() ? 0 : number + 1; }

  buffer<uint32_t> homes_of(std::span<const uint64_t> codes) const {
    buffer<uint32_t> homes{codes.size()};
    std::ranges::transform(codes, homes.begin(), [count = size()](uint64_t code) {
      const uint64_t hash = ((code ^ (code >> 29U)) * 0x9E3779B97F4A7C15) >> 32U;
      return static_cast<uint32_t>((hash * count) >> 32U);
    });
    return homes;
  }

  uint32_t& claim_head(size_t number, uint64_t code) const {
    while (true) {
      hash_bucket& bucket = entries()[number];
      const size_t slot = bucket.slot_for(code);
      if (slot == hash_bucket::slots) [[unlikely]] {
        std::atomic_ref{bucket.has_overflowed}.store(1, std::memory_order_relaxed);
        number = after(number);
        continue;
      }
      uint64_t held = 0;
      std::atomic_ref{bucket.codes[slot]}.compare_exchange_strong(held, code, std::memory_order_relaxed);
      if ((static_cast<unsigned>(held == 0) | static_cast<unsigned>(held == code)) != 0)
        return bucket.heads[slot];
    }
  }
};

class sorted_index final : public join_index {
public:
  size_t piece_count() const override { return 0; }
  void clear_piece(size_t /*number*/) override {}

  void add(std::span<const uint64_t> codes, uint32_t first_row, uint32_t* next) override {
    const buffer<wide_word> rows = sort_by_code(codes);
    for (size_t index = 0; index < rows.size(); ++index) {
      const wide_word& row = rows[index];
      const bool continues = row.hi != 0 && index + 1 < rows.size() && rows[index + 1].hi == row.hi;
      next[first_row + row.lo] = continues ? first_row + rows[index + 1].lo + 1 : 0;
      if (row.hi != 0 && (index == 0 || rows[index - 1].hi != row.hi))
        heads_.push_back({.lo = first_row + row.lo + 1, .hi = row.hi});
    }
  }

  void find(std::span<const uint64_t> codes, uint32_t* heads) const override {
    const buffer<wide_word> wanted = sort_by_code(codes);
    std::fill_n(heads, codes.size(), 0);
    // Each turn advances one side, by arithmetic in place of a branch.
    for (size_t probe = 0, build = 0; probe < wanted.size() && build < heads_.size();) {
      const size_t is_behind = heads_[build].hi < wanted[probe].hi ? 1 : 0;
      heads[wanted[probe].lo] =
          heads_[build].lo & (0 - static_cast<uint64_t>(heads_[build].hi == wanted[probe].hi));
      build += is_behind;
      probe += 1 - is_behind;
    }
  }

private:
  static buffer<wide_word> sort_by_code(std::span<const uint64_t> codes) {
    buffer<wide_word> rows{codes.size()};
    for (size_t row = 0; row < codes.size(); ++row)
      rows[row] = {.lo = row, .hi = codes[row]};
    sort_words({rows.data(), rows.size()});
    return rows;
  }

  buffer<wide_word> heads_; ///< Each code once, in order, with its head.
};

} // namespace

std::unique_ptr<join_index> make_direct_index(uint64_t greatest_code) {
  return std::make_unique<direct_index>(greatest_code);
}

std::unique_ptr<join_index> make_hashed_index(size_t rows) {
  return std::make_unique<hashed_index>(rows);
}

std::unique_ptr<join_index> make_sorted_index() {
  return std::make_unique<sorted_index>();
}

} // namespace volley
