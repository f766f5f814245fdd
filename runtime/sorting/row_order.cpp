#include "runtime/sorting/row_order.hpp"

#include "runtime/columns/gather.hpp"
#include "runtime/columns/key_encoding.hpp"
#include "runtime/kernels/integers.hpp"
#include "runtime/sorting/text_ranks.hpp"
#include "runtime/sorting/word_sort.hpp"

#include <bit>
#include <deque>

namespace volley {
namespace {

constexpr unsigned word_bits = 64;

/// For each row, an unsigned number whose lowest `bits` bits sort as some of the keys do.
struct digits {
  buffer<uint64_t> values;
  unsigned bits = 0;
};

digits null_digits(const null_flags& nulls, bool nulls_last) {
  digits made{buffer<uint64_t>{nulls.size()}, 1};
  std::ranges::transform(nulls, made.values.begin(),
                         [=](uint8_t is_null) { return (is_null != 0) == nulls_last; });
  return made;
}

digits value_digits(const column& key, bool descending) {
  buffer<int64_t> numbers;
  if (key.physical_layout() == layout::texts) {
    const column ranked = with_sorted_dictionary(key);
    std::ranges::copy(ranked.codes(), numbers.extend(key.size()));
  }
  const std::span<const int64_t> values = numbers.empty() ? key.integers() : numbers.span();
  const auto [min, max] = kernels::find_extremes(values);
  const auto least = static_cast<uint64_t>(min);
  const auto greatest = static_cast<uint64_t>(max);
  digits made{buffer<uint64_t>{key.size()}, static_cast<unsigned>(std::bit_width(greatest - least))};
  std::ranges::transform(values, made.values.begin(),
                         [=](uint64_t each) { return descending ? greatest - each : each - least; });
  for (size_t row = 0; row < key.nulls().size(); ++row)
    made.values[row] = key.nulls()[row] != 0 ? 0 : made.values[row];
  return made;
}

/// Sorts by as many keys as fit in a word, then sorts each run of ties by the next word. A key that no tie
/// reaches is never looked at.
class row_sorter {
public:
  row_sorter(const batch& rows, std::span<const order_key> keys)
      : rows_{rows}, keys_left_{keys}, row_bits_{static_cast<unsigned>(std::bit_width(rows.rows))} {}

  buffer<uint32_t> sort() {
    buffer<uint32_t> order = consecutive_rows(0, rows_.rows);
    if (rows_.rows > 1)
      ties_.push_back({0, static_cast<uint32_t>(rows_.rows)});
    while (!ties_.empty() && !is_last_word()) {
      const digits word = next_word();
      const buffer<tie> unsorted = std::move(ties_);
      for (const tie& tied : unsorted)
        sort_tie(tied, word, order.data());
    }
    return order;
  }

private:
  struct tie {
    uint32_t first;
    uint32_t count;
  };

  bool is_last_word() const { return prepared_.empty() && keys_left_.empty(); }

  void prepare_key() {
    const order_key& key = keys_left_.front();
    keys_left_ = keys_left_.subspan(1);
    const column values = as_key(rows_.columns[key.column]);
    if (values.may_have_nulls())
      prepared_.push_back(null_digits(values.nulls(), key.nulls_last));
    prepared_.push_back(value_digits(values, key.descending));
  }

  bool next_key_is_cheap() const {
    if (keys_left_.empty())
      return false;
    const layout shape = rows_.columns[keys_left_.front().column].physical_layout();
    return shape == layout::integers || shape == layout::reals;
  }

  /// Takes the highest bits that are left, as many as fit beside a row's number. Most often they leave no
  /// tie, and the rest of a wide key is never sorted.
  digits next_word() {
    digits word{buffer<uint64_t>{rows_.rows, 0}};
    const unsigned room = word_bits - row_bits_;
    while (word.bits < room &&
           (!prepared_.empty() || next_key_is_cheap() || (word.bits == 0 && !is_last_word()))) {
      if (prepared_.empty())
        prepare_key();
      digits& next = prepared_.front();
      const unsigned taken = std::min(next.bits, room - word.bits);
      next.bits -= taken;
      word.bits += taken;
      std::ranges::transform(
          word.values, next.values, word.values.begin(),
          [taken, shift = next.bits, mask = (uint64_t{1} << taken) - 1](uint64_t high, uint64_t low) {
            return (high << taken) | ((low >> shift) & mask);
          });
      if (next.bits == 0)
        prepared_.pop_front();
    }
    return word;
  }

  void sort_tie(const tie& tied, const digits& word, uint32_t* order) {
    const std::span<uint32_t> rows{order + tied.first, tied.count};
    items_.resize(rows.size());
    std::ranges::transform(rows, items_.begin(),
                           [values = word.values.data(), shift = row_bits_](uint32_t row) {
                             return (values[row] << shift) | row;
                           });
    sort_words({items_.data(), rows.size()});
    const uint64_t row_mask = (uint64_t{1} << row_bits_) - 1;
    std::ranges::transform(items_, rows.begin(), [=](uint64_t item) { return item & row_mask; });
    if (!is_last_word())
      note_ties(tied, row_mask);
  }

  void note_ties(const tie& sorted, uint64_t row_mask) {
    const uint64_t* const items = items_.data();
    for (uint32_t first = 0, end = 1; first < sorted.count; first = end++) {
      while (end < sorted.count && (items[end] ^ items[first]) <= row_mask)
        ++end;
      if (end - first > 1)
        ties_.push_back({sorted.first + first, end - first});
    }
  }

  const batch& rows_;
  std::span<const order_key> keys_left_;
  unsigned row_bits_;
  std::deque<digits> prepared_;
  buffer<tie> ties_;
  buffer<uint64_t> items_;
};

/// Whether a quick look at the extremes shows that every row sorts after the cutoff.
bool all_after(const column& values, const column& cutoff, const order_key& key) {
  if (values.physical_layout() != layout::integers || values.may_have_nulls() || cutoff.is_null(0))
    return false;
  const auto [min, max] = kernels::find_extremes(values.integers());
  return key.descending ? max < cutoff.integers()[0] : min > cutoff.integers()[0];
}

/// Moves the undecided rows that sort first to `before`, and drops those that sort last.
template <class Compare>
void decide(const column& values, bool cutoff_is_null, const order_key& key,
            const Compare& compare_with_cutoff, buffer<uint32_t>& undecided, buffer<uint32_t>& before) {
  const int null_order = key.nulls_last ? 1 : -1;
  const int direction = key.descending ? -1 : 1;
  size_t tied = 0;
  for (const uint32_t row : undecided) {
    const int order =
        values.is_null(row) || cutoff_is_null
            ? null_order * (static_cast<int>(values.is_null(row)) - static_cast<int>(cutoff_is_null))
            : direction * compare_with_cutoff(row);
    if (order < 0)
      before.push_back(row);
    undecided[tied] = row;
    tied += order == 0 ? 1 : 0;
  }
  undecided.resize(tied);
}

template <class T>
int three_way(const T& left, const T& right) {
  const auto order = left <=> right;
  return static_cast<int>(order > 0) - static_cast<int>(order < 0);
}

} // namespace

buffer<uint32_t> sorted_order(const batch& rows, std::span<const order_key> keys) {
  return row_sorter{rows, keys}.sort();
}

batch sort_rows(const batch& rows, std::span<const order_key> keys) {
  const buffer<uint32_t> order = sorted_order(rows, keys);
  return std::ranges::is_sorted(order) ? rows : gather(rows, order.span());
}

int compare_for(const order_key& key, const value& left, const value& right) {
  const bool reversed = left.is_null() || right.is_null() ? key.nulls_last : key.descending;
  return reversed ? compare(right, left) : compare(left, right);
}

buffer<uint32_t> rows_before(const batch& rows, const batch& cutoff, std::span<const order_key> keys) {
  buffer<uint32_t> before;
  buffer<uint32_t> undecided;
  for (const order_key& key : keys) {
    const column values = as_key(rows.columns[key.column]);
    const column limit = as_key(cutoff.columns[key.column]);
    if (all_after(values, limit, key))
      break;
    if (&key == keys.data())
      undecided = consecutive_rows(0, rows.rows);
    if (values.physical_layout() == layout::texts) {
      const auto compare_text = [&](uint32_t row) { return three_way(values.text(row), limit.text(0)); };
      decide(values, limit.is_null(0), key, compare_text, undecided, before);
    } else {
      const auto compare_number = [numbers = values.integers(), bound = limit.integers()[0]](uint32_t row) {
        return three_way(numbers[row], bound);
      };
      decide(values, limit.is_null(0), key, compare_number, undecided, before);
    }
    if (undecided.empty())
      break;
  }
  if (!std::ranges::is_sorted(before))
    std::ranges::sort(before);
  return before;
}

} // namespace volley
