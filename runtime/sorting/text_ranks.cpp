#include "runtime/sorting/text_ranks.hpp"

#include "runtime/hashing/group_table.hpp"
#include "runtime/hashing/hash.hpp"
#include "runtime/sorting/word_sort.hpp"

#include <array>

namespace volley {
namespace {

/// Sorts distinct texts eleven bytes at a time, as integers.
class text_sorter {
public:
  explicit text_sorter(const column& texts) : texts_{texts}, items_{texts.size()} {}

  buffer<uint32_t> sort() {
    for (uint32_t row = 0; row < items_.size(); ++row)
      items_[row].lo = row;
    if (items_.size() > 1)
      unsorted_.push_back({{items_.data(), items_.size()}, 0});
    while (!unsorted_.empty()) {
      const tie next = unsorted_.back();
      unsorted_.pop_back();
      refine(next);
    }
    buffer<uint32_t> order{items_.size()};
    std::ranges::transform(items_, order.begin(), row_of);
    return order;
  }

private:
  static constexpr size_t digit_bytes = 11;
  static constexpr size_t least_for_digits = 8;

  /// Texts that agree in their first `depth` bytes.
  struct tie {
    std::span<wide_word> items;
    size_t depth;
  };

  static uint32_t row_of(const wide_word& item) { return static_cast<uint32_t>(item.lo); }

  std::string_view rest_of(const wide_word& item, size_t depth) const {
    return texts_.flat_text(row_of(item)).substr(depth);
  }

  /// The next bytes, then how many there are, then the row.
  static wide_word digit_of(std::string_view rest, uint32_t row) {
    std::array<uint64_t, 2> words{};
    if (rest.size() >= sizeof words)
      std::memcpy(words.data(), rest.data(), sizeof words);
    else if (!rest.empty())
      std::memcpy(words.data(), rest.data(), rest.size());
    constexpr uint64_t three_bytes = 0xFFFFFF0000000000;
    const uint64_t length = std::min(rest.size(), digit_bytes);
    return {.lo = (__builtin_bswap64(words[1]) & three_bytes) | (length << 32U) | row,
            .hi = __builtin_bswap64(words[0])};
  }

  size_t common_prefix_bytes(const tie& tied) const {
    std::string_view prefix = rest_of(tied.items.front(), tied.depth);
    for (size_t index = tied.items.size(); index-- > 1 && !prefix.empty();) {
      const std::string_view other = rest_of(tied.items[index], tied.depth);
      if (!other.starts_with(prefix))
        prefix = prefix.substr(0, std::ranges::mismatch(prefix, other).in1 - prefix.begin());
    }
    return prefix.size();
  }

  void refine(const tie& tied) {
    const std::span<wide_word> items = tied.items;
    if (items.size() < least_for_digits) {
      std::ranges::sort(items, {}, [&](const wide_word& item) { return rest_of(item, tied.depth); });
      return;
    }
    const size_t depth = tied.depth + common_prefix_bytes(tied);
    for (wide_word& item : items)
      item = digit_of(rest_of(item, depth), row_of(item));
    sort_words(items);
    for (size_t first = 0, end = 1; first < items.size(); first = end++) {
      while (end < items.size() && items[end].hi == items[first].hi &&
             items[end].lo >> 32U == items[first].lo >> 32U)
        ++end;
      if (end - first > 1)
        unsorted_.push_back({items.subspan(first, end - first), depth + digit_bytes});
    }
  }

  const column& texts_;
  buffer<wide_word> items_;
  std::vector<tie> unsorted_;
};

/// How many words hold any of the texts together with its length, if one or two do. Otherwise 0.
size_t words_for_each(const column& texts) {
  if (texts.is_coded() || texts.shared_bytes().empty())
    return 0;
  const auto offsets = texts.offsets();
  uint32_t length_bits = 0;
  for (size_t row = 0; row < texts.size(); ++row)
    length_bits |= offsets[row + 1] - offsets[row];
  const size_t words = (length_bits / sizeof(uint64_t)) + 1;
  return words <= 2 ? words : 0;
}

/// Short texts as integers, which are far quicker to hash and compare. The last byte holds the length.
std::vector<column> as_words(const column& texts, size_t word_count) {
  const auto offsets = texts.offsets();
  std::vector<column> words;
  for (size_t word = 0; word < word_count; ++word) {
    const char* const bytes = texts.shared_bytes().data() + (word * sizeof(uint64_t));
    std::array<uint64_t, 16> masks{};
    std::array<uint64_t, 16> lengths{};
    for (uint64_t length = word * sizeof(uint64_t); length < masks.size(); ++length) {
      const uint64_t used_bytes = length - (word * sizeof(uint64_t));
      masks.at(length) = used_bytes >= sizeof(uint64_t) ? UINT64_MAX : (uint64_t{1} << (8 * used_bytes)) - 1;
    }
    for (uint64_t length = 0; length < lengths.size() && word + 1 == word_count; ++length)
      lengths.at(length) = length << 56U;
    buffer<uint64_t> made{texts.size()};
    for (size_t row = 0; row < texts.size(); ++row) {
      const uint32_t length = offsets[row + 1] - offsets[row];
      uint64_t loaded = 0;
      std::memcpy(&loaded, bytes + offsets[row], sizeof loaded);
      made[row] = (loaded & masks[length]) | lengths[length];
    }
    words.push_back(column::of_integers(made.share().as<int64_t>()));
  }
  return words;
}

/// Gives each row the number of its text among the distinct ones, and returns those.
column find_distinct(const column& texts, buffer<uint32_t>& codes) {
  const size_t word_count = words_for_each(texts);
  group_table distinct{std::max<size_t>(word_count, 1), word_count == 0 ? 1U : 0U};
  codes.reserve(texts.size());
  for (size_t first = 0; first < texts.size(); first += batch_rows) {
    const column part = texts.slice(first, std::min(batch_rows, texts.size() - first));
    const std::vector<column> keys =
        word_count > 0
            ? as_words(part, word_count)
            : std::vector{column::of_integers(hash_rows({&part, 1}, part.size()).share().as<int64_t>()),
                          part};
    codes.append(distinct.find_or_add(keys).span());
  }
  if (word_count == 0)
    return distinct.take_keys().back();
  buffer<uint32_t> row_of_code{distinct.size()};
  for (uint32_t row = 0; row < codes.size(); ++row)
    row_of_code[codes[row]] = row;
  return gather(texts, row_of_code.span());
}

/// `texts` has no NULLs.
column encode_present(const column& texts) {
  buffer<uint32_t> codes;
  const column entries = find_distinct(texts, codes);
  const buffer<uint32_t> order = text_sorter{entries}.sort();
  buffer<uint32_t> ranks{order.size()};
  for (uint32_t rank = 0; rank < order.size(); ++rank)
    ranks[order[rank]] = rank;
  for (uint32_t& code : codes)
    code = ranks[code];
  return column::of_codes(codes.share(), std::make_shared<const column>(gather(entries, order.span())));
}

} // namespace

column with_sorted_dictionary(const column& texts) {
  if (!texts.may_have_nulls())
    return encode_present(texts);
  const buffer<uint32_t> present = rows_where(texts.nulls().span(), false);
  if (present.empty())
    return repeat_value(type_kind::text, {}, texts.size());
  const column encoded = encode_present(gather(texts.with_nulls({}), present.span()));
  buffer<uint32_t> codes{texts.size(), 0};
  for (size_t index = 0; index < present.size(); ++index)
    codes[present[index]] = encoded.codes()[index];
  return column::of_codes(codes.share(), encoded.dictionary(), texts.nulls());
}

} // namespace volley
