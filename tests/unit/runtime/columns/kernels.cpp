#include "runtime/kernels/hash_buckets.hpp"
#include "runtime/kernels/integers.hpp"
#include "runtime/kernels/selection.hpp"
#include "tests/support/random_columns.hpp"

#include <boost/test/unit_test.hpp>
#include <hwy/targets.h>

#include <numeric>

namespace volley {
namespace {

/// Numbers of some width, as they are stored and as they read.
struct stored_numbers {
  stored_numbers(random_columns& random, size_t bytes) : width{bytes}, values(1 + random.below(700)) {
    for (int64_t& each : values) {
      each = static_cast<int64_t>(static_cast<uint64_t>(random.any_integer()) >> (64 - (8 * width)));
      stored.append({reinterpret_cast<const char*>(&each), width});
    }
  }

  size_t width;
  std::vector<int64_t> values;
  buffer<char> stored;
};

template <class Check>
void on_every_instruction_set(const Check& check) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (uint64_t seed = 0; seed < 40; ++seed) {
      random_columns random{seed};
      BOOST_TEST_CONTEXT(hwy::TargetName(target) << ", seed " << seed) {
        check(random, stored_numbers{random, size_t{1} << (seed % 4)});
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

} // namespace

BOOST_AUTO_TEST_SUITE(vector_kernels)

BOOST_AUTO_TEST_CASE(widening_undoes_narrowing) {
  on_every_instruction_set([](random_columns&, const stored_numbers& numbers) {
    std::vector<int64_t> wide(numbers.values.size());
    kernels::widen(numbers.stored.data(), numbers.width, 0, wide);
    BOOST_TEST(wide == numbers.values);
    BOOST_TEST(kernels::find_extremes(wide).min == std::ranges::min(wide));
    BOOST_TEST(kernels::find_extremes(wide).max == std::ranges::max(wide));
    kernels::widen(numbers.stored.data(), numbers.width, -77, wide);
    std::vector<char> narrow(numbers.stored.size());
    kernels::narrow(wide, -77, numbers.width, narrow.data());
    BOOST_CHECK(std::ranges::equal(narrow, numbers.stored));
  });
}

BOOST_AUTO_TEST_CASE(a_range_marks_lists_and_widens_the_numbers_within_it) {
  on_every_instruction_set([](random_columns& random, const stored_numbers& numbers) {
    const auto any_value = [&] {
      return static_cast<uint64_t>(numbers.values[random.below(numbers.values.size())]);
    };
    const auto [least, greatest] = std::minmax({any_value(), any_value()});
    std::vector<uint32_t> flags;
    std::vector<uint32_t> rows;
    std::vector<int64_t> values;
    for (const uint64_t each : numbers.values) {
      flags.push_back(least <= each && each <= greatest ? 1 : 0);
      if (flags.back() != 0) {
        rows.push_back(flags.size() - 1);
        values.push_back(static_cast<int64_t>(each + 5));
      }
    }
    std::vector<uint64_t> bitmap(bitmap_words_for(flags.size()));
    kernels::mark_in_range(numbers.stored.data(), numbers.width, flags.size(), least, greatest - least,
                           bitmap.data());
    BOOST_REQUIRE(kernels::count_set_bits(bitmap) == rows.size());
    BOOST_CHECK(std::ranges::equal(nonzero_positions(flags), rows));

    std::vector<uint32_t> listed(flags.size() + bitmap_word_bits);
    BOOST_CHECK(
        std::ranges::equal(std::span{listed}.first(kernels::list_set_bits(bitmap, 0, listed.data())), rows));
    std::vector<int64_t> wide(rows.size() + 8);
    kernels::widen_marked(numbers.stored.data(), numbers.width, 5, bitmap, wide.data());
    BOOST_CHECK(std::ranges::equal(std::span{wide}.first(rows.size()), values));

    std::vector<int64_t> keys(flags.size());
    std::iota(keys.begin(), keys.end(), 0);
    const size_t found =
        kernels::list_keys_in_bitmap(keys, {.greatest = keys.size()}, bitmap.data(), listed.data());
    BOOST_CHECK(std::ranges::equal(std::span{listed}.first(found), rows));
  });
}

BOOST_AUTO_TEST_CASE(hashes_are_the_same_on_every_processor) {
  const std::vector<int64_t> words(37, 123'456'789);
  std::vector<uint64_t> first(words.size());
  kernels::mix_hashes(words, true, first.data());
  on_every_instruction_set([&](random_columns&, const stored_numbers&) {
    std::vector<uint64_t> hashes(words.size());
    kernels::mix_hashes(words, true, hashes.data());
    BOOST_TEST(hashes == first);
  });
}

BOOST_AUTO_TEST_CASE(a_full_bucket_sends_searches_on_to_the_next) {
  on_every_instruction_set([](random_columns&, const stored_numbers&) {
    std::vector<kernels::hash_bucket> buckets(2);
    const std::vector<uint64_t> codes{11, 12, 13, 14, 15, 16, 12};
    std::vector<uint32_t> homes(codes.size(), 1);
    std::vector<uint32_t> found(codes.size());
    kernels::claim_slots(buckets, homes.data(), codes, found.data());
    for (size_t row = 0; row < codes.size(); ++row)
      reinterpret_cast<uint32_t*>(buckets.data())[found[row]] = codes[row];
    kernels::search_buckets(buckets.data(), homes.data(), codes, true, found.data());
    BOOST_TEST((found == std::vector<uint32_t>{11, 12, 13, 14, 15, kernels::hash_bucket::look_further, 12}));
    std::ranges::fill(homes, 0);
    kernels::search_buckets(buckets.data(), homes.data(), codes, false, found.data());
    BOOST_TEST((found == std::vector<uint32_t>{0, 0, 0, 0, 0, 16, 0}));
  });
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
