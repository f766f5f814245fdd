#include "runtime/joins/join_index.hpp"
#include "runtime/kernels/hash_buckets.hpp"
#include "runtime/kernels/integers.hpp"
#include "runtime/kernels/selection.hpp"
#include "runtime/sorting/bucket_order.hpp"

#include <bit>
#include <numeric>

namespace volley {
namespace {

using kernels::hash_bucket;

constexpr size_t cached_bytes = size_t{512} << 10U;
constexpr unsigned most_slice_bits = 10;

/// An index whose table is cut into slices that fit in the processor's cache. The rows are first dealt to
/// their slices, and then one task fills each slice, so building needs neither atomic writes nor cache
/// misses.
class sliced_index : public join_index {
public:
  void add_build_tasks(size_t part_count, part_coder code_part, shared_tasks& tasks) final {
    parts_.resize(part_count);
    tasks.add_phase(part_count, [this, code_part = std::move(code_part)](size_t part) {
      parts_[part] = deal(code_part(part));
    });
    tasks.add_phase(1, [this](size_t) {
      for (const dealt_rows& part : parts_)
        std::ranges::transform(slice_starts_, part.starts, slice_starts_.begin(), std::plus{});
      allocate_table();
    });
    tasks.add_phase(slice_count(), [this](size_t slice) { fill_slice(slice); });
    tasks.add_phase(1, [this](size_t) { parts_.clear(); });
  }

protected:
  sliced_index(index_needs needs, size_t slice_count)
      : join_index{needs.needs_rows ? needs.rows : 0}, needs_rows_{needs.needs_rows},
        slice_starts_(slice_count + 1) {}

  size_t slice_count() const { return slice_starts_.size() - 1; }
  size_t rows_in(size_t slice) const { return slice_starts_[slice + 1] - slice_starts_[slice]; }

private:
  struct dealt_rows {
    std::vector<uint32_t> starts;
    buffer<uint64_t> codes;
    buffer<uint32_t> rows;
  };

  virtual void find_slices(std::span<const uint64_t> codes, uint16_t* slices) const = 0;
  virtual void allocate_table() = 0;
  /// Returns the slice's memory as an array of links.
  virtual uint32_t* clear_slice(size_t slice) = 0;
  /// Gives each code the position of its link in that array.
  virtual void place_codes(size_t slice, std::span<const uint64_t> codes, uint32_t* places) = 0;

  dealt_rows deal(coded_rows coded) const {
    const std::span<const uint64_t> codes = coded.codes.span();
    buffer<uint16_t> slices{codes.size()};
    find_slices(codes, slices.data());
    // Rows of code 0 go to one more slice, which nobody fills.
    std::ranges::transform(codes, slices, slices.begin(),
                           [none = static_cast<uint16_t>(slice_count())](uint64_t code, uint16_t slice) {
                             return code == 0 ? none : slice;
                           });
    bucket_order order;
    order.sort(slices.span(), slice_count() + 1);
    dealt_rows dealt{.starts = std::move(order.starts)};
    if (order.was_ordered()) {
      dealt.rows.resize(codes.size());
      std::iota(dealt.rows.begin(), dealt.rows.end(), coded.first_row);
      dealt.codes = std::move(coded.codes);
      return dealt;
    }
    std::ranges::transform(order.rows, dealt.codes.extend(codes.size()),
                           [codes](uint32_t row) { return codes[row]; });
    dealt.rows = std::move(order.rows);
    std::ranges::for_each(dealt.rows, [first = coded.first_row](uint32_t& row) { row += first; });
    return dealt;
  }

  void fill_slice(size_t slice) {
    buffer<uint64_t> codes;
    buffer<uint32_t> rows;
    codes.reserve(rows_in(slice));
    rows.reserve(rows_in(slice));
    for (const dealt_rows& part : parts_) {
      const size_t count = part.starts[slice + 1] - part.starts[slice];
      codes.append(part.codes.span().subspan(part.starts[slice], count));
      rows.append(part.rows.span().subspan(part.starts[slice], count));
    }
    uint32_t* const links = clear_slice(slice);
    buffer<uint32_t> places{codes.size()};
    place_codes(slice, codes.span(), places.data());

    uint32_t replaced = 0;
    for (size_t index = 0; index < places.size(); ++index)
      replaced |= std::exchange(links[places[index]], rows[index] + 1);
    if (replaced != 0 && needs_rows_)
      list_repeats(links, places.span(), rows.span(), slice_starts_[slice]);
  }

  /// A counting sort by code, without a branch. Each link first counts its rows, and then says where they
  /// end.
  void list_repeats(uint32_t* links, std::span<const uint32_t> places, std::span<const uint32_t> rows,
                    uint32_t first_entry) {
    for (const uint32_t place : places)
      links[place] = 0;
    buffer<uint32_t> earlier_rows{places.size()};
    buffer<uint32_t> distinct_places{places.size()};
    size_t distinct = 0;
    for (size_t index = 0; index < places.size(); ++index) {
      earlier_rows[index] = links[places[index]]++;
      distinct_places[distinct] = places[index];
      distinct += earlier_rows[index] == 0 ? 1 : 0;
    }
    distinct_places.resize(distinct);

    uint32_t end = first_entry;
    for (const uint32_t place : distinct_places)
      end += std::exchange(links[place], end);
    uint32_t* const lists = lists_.data();
    for (size_t index = 0; index < places.size(); ++index)
      lists[links[places[index]] + earlier_rows[index]] = rows[index] | list_flag;
    for (size_t number = distinct; number-- > 0;) {
      uint32_t& link = links[distinct_places[number]];
      const uint32_t first = link;
      lists[end - 1] -= list_flag;
      link = end - first == 1 ? lists[first] + 1 : first + list_flag;
      end = first;
    }
    has_lists_ = true;
  }

  bool needs_rows_;
  std::vector<dealt_rows> parts_;
  std::vector<uint32_t> slice_starts_; ///< In the rows of all slices, and last, their number.
};

class direct_index final : public sliced_index {
public:
  direct_index(index_needs needs, uint64_t greatest_code)
      : sliced_index{needs, (greatest_code >> shift_for(greatest_code)) + 1},
        shift_{shift_for(greatest_code)}, size_{greatest_code + 1} {}

  void find(std::span<const uint64_t> codes, uint32_t* found) const override {
    constexpr size_t prefetch_distance = 64;
    const uint32_t* const links = links_.data();
    size_t row = 0;
    if (size_ > cached_bytes) {
#pragma GCC unroll 4
      for (; row + prefetch_distance < codes.size(); ++row) {
        __builtin_prefetch(links + codes[row + prefetch_distance]);
        found[row] = links[codes[row]];
      }
    }
#pragma GCC unroll 4
    for (; row < codes.size(); ++row)
      found[row] = links[codes[row]];
  }

private:
  static unsigned shift_for(uint64_t greatest_code) {
    constexpr unsigned least_shift = 16;
    return std::max<unsigned>(std::bit_width(greatest_code >> most_slice_bits), least_shift);
  }

  void find_slices(std::span<const uint64_t> codes, uint16_t* slices) const override {
    kernels::high_bits(codes, shift_, slices);
  }

  void allocate_table() override { links_.resize(size_); }

  uint32_t* clear_slice(size_t slice) override {
    const size_t first = slice << shift_;
    std::fill_n(links_.data() + first, std::min(size_t{1} << shift_, size_ - first), 0);
    return links_.data() + first;
  }

  void place_codes(size_t slice, std::span<const uint64_t> codes, uint32_t* places) override {
    std::ranges::transform(codes, places, [first = slice << shift_](uint64_t code) { return code - first; });
  }

  unsigned shift_;
  size_t size_;
  buffer<uint32_t> links_;
};

class hashed_index final : public sliced_index {
public:
  explicit hashed_index(index_needs needs)
      : sliced_index{needs, size_t{1} << slice_bits_for(needs.rows)},
        slice_bits_{slice_bits_for(needs.rows)} {}

  void find(std::span<const uint64_t> codes, uint32_t* links) const override {
    const buffer<uint64_t> hashes = hashes_of(codes);
    buffer<uint32_t> homes{codes.size()};
    const extent* const extents = extents_.data();
    std::ranges::transform(hashes, homes.begin(), [extents, shift = slice_shift()](uint64_t hash) {
      const extent slice = extents[(hash >> 1U) >> shift];
      return slice.first + slice.home_of(hash);
    });
    kernels::search_buckets(buckets_, homes.data(), codes, room_.size() > cached_bytes, links);

    buffer<uint32_t> overflowed{codes.size()};
    std::transform(links, links + codes.size(), overflowed.begin(),
                   [](uint32_t link) { return link == hash_bucket::look_further ? 1 : 0; });
    for (buffer<uint32_t> rows = nonzero_positions(overflowed.span()); !rows.empty();)
      search_further(rows, codes, hashes.data(), homes.data(), links);
  }

private:
  /// The buckets of one slice.
  struct extent {
    uint32_t first;
    uint32_t count;

    uint32_t home_of(uint64_t hash) const { return ((hash & UINT32_MAX) * count) >> 32U; }
  };

  static unsigned slice_bits_for(size_t rows) {
    constexpr size_t slice_rows = 16'384;
    return std::min<unsigned>(std::bit_width(rows / slice_rows), most_slice_bits);
  }

  /// For a hash without its lowest bit, since a shift by 64 is undefined.
  unsigned slice_shift() const { return 63 - slice_bits_; }

  static buffer<uint64_t> hashes_of(std::span<const uint64_t> codes) {
    buffer<uint64_t> hashes{codes.size()};
    kernels::mix_hashes({reinterpret_cast<const int64_t*>(codes.data()), codes.size()}, true, hashes.data());
    return hashes;
  }

  /// Takes these rows one bucket on, and keeps those that must go further still.
  void search_further(buffer<uint32_t>& rows, std::span<const uint64_t> codes, const uint64_t* hashes,
                      uint32_t* homes, uint32_t* links) const {
    buffer<uint64_t> wanted{rows.size()};
    buffer<uint32_t> next_homes{rows.size()};
    buffer<uint32_t> found{rows.size()};
    for (size_t index = 0; index < rows.size(); ++index) {
      const uint32_t row = rows[index];
      const extent slice = extents_[(hashes[row] >> 1U) >> slice_shift()];
      next_homes[index] = homes[row] =
          homes[row] + 1 == slice.first + slice.count ? slice.first : homes[row] + 1;
      wanted[index] = codes[row];
    }
    kernels::search_buckets(buckets_, next_homes.data(), wanted.span(), true, found.data());
    size_t left = 0;
    for (size_t index = 0; index < found.size(); ++index) {
      links[rows[index]] = found[index];
      rows[left] = rows[index];
      left += found[index] == hash_bucket::look_further ? 1 : 0;
    }
    rows.resize(left);
  }

  void find_slices(std::span<const uint64_t> codes, uint16_t* slices) const override {
    if (slice_bits_ == 0)
      std::fill_n(slices, codes.size(), 0);
    else
      kernels::high_bits(hashes_of(codes).span(), slice_shift() + 1, slices);
  }

  void allocate_table() override {
    uint32_t buckets = 0;
    for (size_t slice = 0; slice < slice_count(); ++slice) {
      // Half full, or less where that is cheap. Some bucket always keeps a free slot, so every search ends.
      const size_t rows = rows_in(slice);
      extents_.push_back(
          {buckets, static_cast<uint32_t>((slice_count() == 1 ? rows / 2 : rows * 2 / 5) + 2)});
      buckets += extents_.back().count;
    }
    room_.resize((size_t{buckets} + 1) * sizeof(hash_bucket));
    void* start = room_.data();
    size_t room_bytes = room_.size();
    buckets_ = static_cast<hash_bucket*>(
        std::align(alignof(hash_bucket), buckets * sizeof(hash_bucket), start, room_bytes));
  }

  std::span<hash_bucket> buckets_of(size_t slice) const {
    return {buckets_ + extents_[slice].first, extents_[slice].count};
  }

  uint32_t* clear_slice(size_t slice) override {
    const std::span<hash_bucket> buckets = buckets_of(slice);
    return static_cast<uint32_t*>(std::memset(buckets.data(), 0, buckets.size_bytes()));
  }

  void place_codes(size_t slice, std::span<const uint64_t> codes, uint32_t* places) override {
    buffer<uint32_t> homes{codes.size()};
    std::ranges::transform(hashes_of(codes), homes.begin(),
                           [own = extents_[slice]](uint64_t hash) { return own.home_of(hash); });
    kernels::claim_slots(buckets_of(slice), homes.data(), codes, places);
  }

  unsigned slice_bits_;
  std::vector<extent> extents_;
  buffer<char> room_;
  hash_bucket* buckets_ = nullptr;
};

} // namespace

std::unique_ptr<join_index> make_direct_index(index_needs needs, uint64_t greatest_code) {
  return std::make_unique<direct_index>(needs, greatest_code);
}

std::unique_ptr<join_index> make_hashed_index(index_needs needs) {
  return std::make_unique<hashed_index>(needs);
}

} // namespace volley
