#include "runtime/sorting/word_sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>

namespace volley {
namespace {

template <class Word>
void sort_any(std::span<Word> words) {
  constexpr size_t least_for_vectors = 12;
  thread_local const hwy::Sorter sorter;
  if (words.size() < least_for_vectors)
    std::sort(words.begin(), words.end());
  else if (!std::is_sorted(words.begin(), words.end()))
    sorter(words.data(), words.size(), hwy::SortAscending{});
}

} // namespace

void sort_words(std::span<uint64_t> words) {
  sort_any(words);
}

void sort_words(std::span<wide_word> words) {
  sort_any(words);
}

void sort_reals(std::span<double> reals) {
  sort_any(reals);
}

} // namespace volley
