#include "runtime/storage/ranking.hpp"

#include "runtime/base/error.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/sorting/text_ranks.hpp"

#include <numeric>

namespace volley {
namespace {

/// A piece's texts fit in the processor's cache.
constexpr size_t piece_entries = 8192;
constexpr size_t samples_per_piece = 8;
constexpr size_t most_materialized_ranks = 4096;

} // namespace

ranking::ranking(size_t source_count, dictionary_opener open) : dictionaries_{source_count} {
  tasks_.add_phase(source_count,
                   [this, open = std::move(open)](size_t source) { dictionaries_[source] = open(source); });
  tasks_.add_phase(1, [this](size_t) { split_into_pieces(); });
}

void ranking::split_into_pieces() {
  constexpr size_t stride = piece_entries / samples_per_piece;
  std::vector<std::string> samples;
  size_t entries = 0;
  for (const auto& dictionary : dictionaries_) {
    first_entries_.push_back(entries);
    for (size_t code = stride - 1 - (entries % stride); code < dictionary.count; code += stride)
      samples.push_back(dictionary.text_at(code));
    entries += dictionary.count;
  }
  VOLLEY_ASSERT(entries < UINT32_MAX);
  rank_of_entry_.resize(entries);
  std::ranges::sort(samples);

  // The first piece starts at every dictionary's start, and the mark after the last at their ends.
  const size_t count = (samples.size() / samples_per_piece) + 1;
  pieces_.resize(count + 1);
  pieces_.front().first_codes.resize(dictionaries_.size());
  for (const auto& dictionary : dictionaries_)
    pieces_.back().first_codes.push_back(dictionary.count);
  tasks_.add_phase(count - 1, [this, samples = std::move(samples)](size_t number) {
    const std::string_view splitter = samples[((number + 1) * samples_per_piece) - 1];
    for (const auto& dictionary : dictionaries_)
      pieces_[number + 1].first_codes.push_back(dictionary.lower_bound(splitter));
  });
  tasks_.add_phase(count, [this](size_t number) { rank_piece(number); });
  tasks_.add_phase(1, [this](size_t) { place_pieces(); });
  tasks_.add_phase(count, [this](size_t number) { shift_piece(number); });
  tasks_.add_phase(1, [this](size_t) {
    pieces_ = std::vector<piece>{};
    if (size() > 0 && size() <= most_materialized_ranks) {
      std::vector<int64_t> all(size());
      std::iota(all.begin(), all.end(), 0);
      all_texts_ = std::make_shared<const column>(texts_of(all, {}));
    }
    size_bytes_ = rank_of_entry_.span().size_bytes() + entry_of_rank_.span().size_bytes();
  });
}

void ranking::rank_piece(size_t number) {
  piece& ranked = pieces_[number];
  const std::vector<uint32_t>& end_codes = pieces_[number + 1].first_codes;
  column_builder texts{type_kind::text};
  buffer<uint32_t> entries;
  for (size_t source = 0; source < dictionaries_.size(); ++source) {
    const uint32_t first = ranked.first_codes[source];
    const uint32_t count = end_codes[source] - first;
    dictionaries_[source].decode(first, count, texts);
    entries.append(consecutive_rows(first_entries_[source] + first, count).span());
  }
  const column coded = with_sorted_dictionary(texts.finish());
  ranked.entry_of_rank.resize(coded.dictionary()->size());
  for (size_t index = 0; index < entries.size(); ++index) {
    rank_of_entry_[entries[index]] = coded.codes()[index];
    ranked.entry_of_rank[coded.codes()[index]] = entries[index];
  }
}

void ranking::place_pieces() {
  uint32_t ranks = 0;
  for (piece& placed : pieces_) {
    placed.first_rank = ranks;
    ranks += placed.entry_of_rank.size();
  }
  entry_of_rank_.resize(ranks);
}

void ranking::shift_piece(size_t number) {
  const piece& shifted = pieces_[number];
  std::ranges::copy(shifted.entry_of_rank, entry_of_rank_.begin() + shifted.first_rank);
  for (size_t source = 0; source < dictionaries_.size(); ++source) {
    uint32_t* const ranks = rank_of_entry_.data() + first_entries_[source];
    const uint32_t first_rank = shifted.first_rank;
    std::for_each(ranks + shifted.first_codes[source], ranks + pieces_[number + 1].first_codes[source],
                  [first_rank](uint32_t& rank) { rank += first_rank; });
  }
}

std::span<const uint32_t> ranking::ranks_of_codes(size_t source) const {
  const size_t count = dictionaries_[source].count;
  return rank_of_entry_.span().subspan(first_entries_[source], count == size() ? 0 : count);
}

column ranking::decode(const column& ranks) const {
  if (ranks.physical_layout() == layout::lists)
    return column::of_lists(ranks.shared_positions(), decode(ranks.elements()), ranks.nulls());
  if (!all_texts_)
    return texts_of(ranks.integers(), ranks.nulls());
  buffer<uint32_t> codes{ranks.size()};
  for (size_t row = 0; row < ranks.size(); ++row)
    codes[row] = ranks.is_null(row) ? 0 : static_cast<uint32_t>(ranks.integers()[row]);
  return column::of_codes(codes.share(), all_texts_, ranks.nulls());
}

column ranking::texts_of(std::span<const int64_t> ranks, const null_flags& nulls) const {
  // Three short loops in place of one long one, so that their cache misses overlap.
  buffer<uint32_t> entries{ranks.size()};
  for (size_t row = 0; row < ranks.size(); ++row)
    entries[row] = !nulls.empty() && nulls[row] != 0 ? no_row : entry_of_rank_[ranks[row]];
  buffer<uint32_t> sources{ranks.size()};
  for (size_t row = 0; row < ranks.size(); ++row) {
    if (entries[row] == no_row)
      continue;
    sources[row] = std::ranges::upper_bound(first_entries_, entries[row]) - first_entries_.begin() - 1;
    entries[row] -= first_entries_[sources[row]];
  }
  constexpr size_t rows_ahead = 8;
  column_builder texts{type_kind::text};
  text_reader reader;
  for (size_t row = 0; row < ranks.size(); ++row) {
    if (const size_t later = row + rows_ahead; later < ranks.size() && entries[later] != no_row)
      dictionaries_[sources[later]].prefetch(entries[later]);
    texts.add_text(entries[row] == no_row ? std::string_view{}
                                          : reader.read(dictionaries_[sources[row]], entries[row]));
  }
  return texts.finish().with_nulls(nulls);
}

} // namespace volley
