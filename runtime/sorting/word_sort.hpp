#pragma once

#include <hwy/base.h>

#include <cstdint>
#include <span>

/// Highway's vectorized quicksort. Callers put a row's number in the low bits, which also makes it stable.
namespace volley {

using wide_word = hwy::uint128_t;

void sort_words(std::span<uint64_t> words);
void sort_words(std::span<wide_word> words);

/// None may be NaN.
void sort_reals(std::span<double> reals);

} // namespace volley
