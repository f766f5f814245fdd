#include "runtime/expressions/coded_text.hpp"

#include "runtime/columns/gather.hpp"

#include <cmath>

namespace volley::evaluation {

bool has_large_dictionary(const column& texts) {
  constexpr size_t cached_bytes = size_t{512} << 10U;
  return texts.is_coded() &&
         texts.dictionary()->shared_bytes().size() + texts.dictionary()->offsets().size_bytes() >
             cached_bytes;
}

column with_texts_at_hand(column values) {
  // Rows may repeat a long entry, so that the copy would be far larger than the dictionary.
  constexpr size_t most_copied_bytes = size_t{4} << 20U;
  if (!has_large_dictionary(values))
    return values;
  const row_span offsets = values.dictionary()->offsets();
  size_t bytes = 0;
  for (const uint32_t code : values.codes())
    bytes += offsets[code + 1] - offsets[code];
  return bytes <= most_copied_bytes ? flatten(values) : values;
}

bool sharing_gauge::shows_sharing(const column& coded) {
  constexpr double telling_repeats = 32;
  constexpr double least_share_of_repeats = 0.6;
  const size_t entries = coded.dictionary()->size();
  if (verdict_) {
    rows_ += coded.size();
    return *verdict_ || rows_ > 2 * entries;
  }
  seen_.resize((entries / 64) + 1, 0);
  for (size_t row = 0; row < coded.size(); ++row) {
    if (coded.is_null(row))
      continue;
    uint64_t& word = seen_[coded.codes()[row] / 64];
    const uint64_t bit = uint64_t{1} << (coded.codes()[row] % 64);
    repeats_ += (word & bit) != 0 ? 1 : 0;
    word |= bit;
    ++rows_;
  }
  // Rows that drew their entries at random would repeat this often; rows with an entry each, never.
  const double draws = static_cast<double>(rows_) / static_cast<double>(entries);
  const double expected = static_cast<double>(entries) * (draws + std::expm1(-draws));
  const auto found = static_cast<double>(repeats_);
  if (std::max(expected, found) >= telling_repeats)
    verdict_ = found >= expected * least_share_of_repeats;
  return verdict_.value_or(false);
}

bool dictionary_joiner::recode(std::span<column> parts) {
  std::vector<column> entries;
  for (const column& part : parts) {
    if (part.is_coded() ? part.dictionary()->size() > batch_rows || has_large_dictionary(part)
                        : part.size() != 1)
      return false;
    entries.push_back(part.is_coded() ? *part.dictionary() : part.with_nulls({}));
  }
  if (!was_joined_from(entries)) {
    joined_ = std::make_shared<const column>(concatenate(entries));
    sources_ = entries;
  }
  uint32_t first_code = 0;
  for (size_t place = 0; place < parts.size(); ++place) {
    buffer<uint32_t> codes{parts[place].size(), first_code};
    if (parts[place].is_coded())
      std::ranges::transform(parts[place].codes(), codes.data(),
                             [first_code](uint32_t code) { return first_code + code; });
    parts[place] = column::of_codes(codes.share(), joined_, parts[place].nulls());
    first_code += entries[place].size();
  }
  return true;
}

/// `sources_` keeps its memory alive, so the same address means the same texts.
bool dictionary_joiner::was_joined_from(std::span<const column> entries) const {
  return std::ranges::equal(entries, sources_, [](const column& left, const column& right) {
    return left.size() == right.size() && left.offsets().data() == right.offsets().data() &&
           left.shared_bytes().data() == right.shared_bytes().data();
  });
}

} // namespace volley::evaluation
