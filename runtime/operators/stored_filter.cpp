#include "runtime/operators/stored_filter.hpp"

#include <numeric>

namespace volley {
namespace {

/// Each range is a pass over the block.
constexpr size_t most_ranges = 12;

/// The greatest stored number whose value passes a test that only the lesser ones pass.
template <class Test>
std::optional<int64_t> last_passing(int64_t min, int64_t max, const Test& passes) {
  if (!passes(min))
    return std::nullopt;
  while (min < max) {
    const int64_t middle = std::midpoint(max, min); // It rounds towards the first.
    if (passes(middle))
      min = middle;
    else
      max = middle - 1;
  }
  return min;
}

bool is_compared_as_stored(const expression& tested, const expression& literal) {
  return tested.is_column() && literal.is_literal() && tested.type().scale() == literal.type().scale() &&
         (literal.constant().is_null() ||
          literal.constant().is_text() == (tested.type().kind() == type_kind::text));
}

bool has_bit_in(const uint64_t* bitmap, size_t first, size_t count) {
  constexpr size_t most_bits = bitmap_word_bits - 8;
  const auto bits_at = [bitmap](size_t start, size_t length) {
    uint64_t word = 0;
    std::memcpy(&word, reinterpret_cast<const char*>(bitmap) + (start / 8), sizeof word);
    return (word >> (start % 8)) & ((uint64_t{1} << length) - 1);
  };
  for (; count > most_bits; first += most_bits, count -= most_bits) [[unlikely]]
    if (bits_at(first, most_bits) != 0)
      return true;
  return bits_at(first, count) != 0;
}

} // namespace

stored_filter::stored_filter(const segment_column& source)
    : stored_{source.stored()}, numbers_{source.ordered_numbers()} {}

std::optional<stored_filter> stored_filter::of(const expression& condition, const segment_column& source) {
  stored_filter filter{source};
  if (filter.numbers_ == nullptr || !filter.add(condition, source) || filter.ranges_.size() > most_ranges)
    return std::nullopt;
  return filter;
}

bool stored_filter::add(const expression& condition, const segment_column& source) {
  if (!condition.is_call() || condition.arguments().empty() || condition.arguments().size() > most_ranges + 1)
    return false;
  const std::span<const expression> arguments = condition.arguments();
  if (condition.is_call(op::any_of))
    return std::ranges::all_of(arguments, [&](const expression& each) { return add(each, source); });

  const expression& tested = arguments.front();
  const bool is_list = condition.is_call(op::in_list);
  if (!tested.is_column() || (tested.type().is_multi_value() && !is_list && !condition.is_call(op::equal)))
    return false;
  if (condition.is_call(op::is_null))
    return passes_nulls_ = true;
  if (condition.is_call(op::is_not_null)) {
    ranges_.push_back({numbers_->numbers.min, numbers_->numbers.max});
    return true;
  }
  return (is_list || arguments.size() == 2) &&
         std::ranges::all_of(arguments.subspan(1), [&](const expression& literal) {
           return is_compared_as_stored(tested, literal) &&
                  add_comparison(is_list ? op::equal : condition.function(), literal, source);
         });
}

bool stored_filter::add_comparison(std::string_view comparison, const expression& literal,
                                   const segment_column& source) {
  const bool takes_less =
      comparison == op::less || comparison == op::less_or_equal || comparison == op::not_equal;
  const bool takes_equal =
      comparison == op::equal || comparison == op::less_or_equal || comparison == op::greater_or_equal;
  const bool takes_greater =
      comparison == op::greater || comparison == op::greater_or_equal || comparison == op::not_equal;
  if (!takes_less && !takes_equal && !takes_greater)
    return false;
  if (literal.constant().is_null())
    return true;

  const int64_t min = numbers_->numbers.min;
  const int64_t max = numbers_->numbers.max;
  const auto last_below = [&](int order) {
    return last_passing(min, max, [&](int64_t number) {
      return compare(source.value_of(number), literal.constant()) < order;
    });
  };
  const auto add_range = [&](std::optional<int64_t> after, std::optional<int64_t> last) {
    if (last && after != last)
      ranges_.push_back({after ? *after + 1 : min, *last});
  };
  const std::optional<int64_t> last_less = last_below(0);
  const std::optional<int64_t> last_equal = last_below(1);
  if (takes_equal) {
    add_range(takes_less ? std::nullopt : last_less, takes_greater ? max : last_equal);
    return true;
  }
  if (takes_less)
    add_range(std::nullopt, last_less);
  if (takes_greater)
    add_range(last_equal, max);
  return true;
}

verdict stored_filter::judge(int64_t min, int64_t max) const {
  const bool has_nulls = numbers_->has_nulls();
  const auto overlaps = [=](integer_range range) { return range.min <= max && min <= range.max; };
  const auto covers = [=](integer_range range) { return range.min <= min && max <= range.max; };
  if (std::ranges::none_of(ranges_, overlaps) && !(passes_nulls_ && has_nulls))
    return verdict::no_row;
  const bool has_lists = numbers_ != &stored_->data;
  return std::ranges::any_of(ranges_, covers) && (passes_nulls_ || !has_nulls) && !has_lists
             ? verdict::every_row
             : verdict::unknown;
}

void stored_filter::apply(block_selection& selection) const {
  const bool has_lists = numbers_ != &stored_->data;
  const kernels::extremes block = stored_->data.numbers.block_bounds[selection.block()];
  const verdict found = has_lists ? outcome() : judge(block.min, block.max);
  if (found == verdict::every_row)
    return;
  block_bitmap marked{};
  if (found == verdict::unknown && !has_lists)
    mark_values(selection.first(), selection.block_rows(), marked.data());
  else if (found == verdict::unknown)
    mark_lists(selection.first(), selection.block_rows(), marked.data());
  selection.keep_marked(marked);
}

void stored_filter::mark_values(size_t first, size_t count, uint64_t* bitmap) const {
  const stored_numbers& numbers = numbers_->numbers;
  numbers.prefetch(first + count, count);
  for (const integer_range range : ranges_)
    numbers.mark_in_range(first, count, range.min, range.max, bitmap);
  if (!numbers_->has_nulls())
    return;
  const size_t words = bitmap_words_for(count);
  buffer<uint64_t> nulls{words, 0};
  numbers_->nulls.mark_in_range(first, count, 1, 1, nulls.data());
  for (size_t word = 0; word < words; ++word)
    bitmap[word] = passes_nulls_ ? bitmap[word] | nulls[word] : bitmap[word] & ~nulls[word];
}

void stored_filter::mark_lists(size_t first, size_t count, uint64_t* bitmap) const {
  const buffer<uint32_t> bounds = stored_->data.offsets(first, count);
  const std::span<const uint32_t> offsets = bounds.span();
  const size_t element_count = offsets.back() - offsets.front();
  buffer<uint64_t> elements{bitmap_words_for(element_count) + 1, 0};
  mark_values(offsets.front(), element_count, elements.data());
  elements[element_count / bitmap_word_bits] &= (uint64_t{1} << (element_count % bitmap_word_bits)) - 1;

  const size_t matches = kernels::count_set_bits(elements.span());
  if (matches * 12 > count) {
    for (size_t word = 0; word < bitmap_words_for(count); ++word) {
      uint64_t bits = 0;
      for (size_t row = std::min((word + 1) * bitmap_word_bits, count); row-- > word * bitmap_word_bits;)
        bits = (bits << 1U) |
               (has_bit_in(elements.data(), offsets[row] - offsets.front(), offsets[row + 1] - offsets[row])
                    ? 1
                    : 0);
      bitmap[word] = bits;
    }
    return;
  }
  buffer<uint32_t> positions{matches + bitmap_word_bits};
  positions.resize(kernels::list_set_bits(elements.span(), offsets.front(), positions.data()));
  // All the searches take each step together, so that their loads overlap.
  buffer<uint32_t> rows{matches, 0};
  for (size_t candidates = count; candidates > 1; candidates -= candidates / 2)
    for (size_t index = 0; index < matches; ++index)
      rows[index] +=
          (candidates / 2) * static_cast<size_t>(offsets[rows[index] + (candidates / 2)] <= positions[index]);
  for (const uint32_t row : rows)
    bitmap[row / bitmap_word_bits] |= uint64_t{1} << (row % bitmap_word_bits);
}

} // namespace volley
