#include "runtime/columns/gather.hpp"
#include "runtime/kernels/bit_packing.hpp"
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
struct narrow_numbers {
  narrow_numbers(random_columns& random, size_t bytes) : width{bytes}, values(1 + random.below(700)) {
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
        check(random, narrow_numbers{random, size_t{1} << (seed % 4)});
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

} // namespace

BOOST_AUTO_TEST_SUITE(vector_kernels)

BOOST_AUTO_TEST_CASE(widening_undoes_narrowing) {
  on_every_instruction_set([](random_columns&, const narrow_numbers& numbers) {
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
  on_every_instruction_set([](random_columns& random, const narrow_numbers& numbers) {
    if (numbers.width < sizeof(uint32_t))
      return;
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
        values.push_back(static_cast<int64_t>(each));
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
    BOOST_TEST(kernels::keep_marked(numbers.values, bitmap.data(), wide.data()) == rows.size());
    BOOST_CHECK(std::ranges::equal(std::span{wide}.first(rows.size()), values));

    std::vector<int64_t> keys(flags.size());
    std::iota(keys.begin(), keys.end(), 0);
    const size_t found =
        kernels::list_keys_in_bitmap(keys, {.greatest = keys.size()}, bitmap.data(), listed.data());
    BOOST_CHECK(std::ranges::equal(std::span{listed}.first(found), rows));
  });
}

BOOST_AUTO_TEST_CASE(packed_bits_read_back_from_any_position) {
  on_every_instruction_set([](random_columns& random, const narrow_numbers&) {
    for (unsigned bits = 1; bits <= kernels::most_packed_bits; ++bits) {
      std::vector<int64_t> values(1 + random.below(90));
      for (int64_t& each : values)
        each = 7 + static_cast<int64_t>((random.below(SIZE_MAX) * 0x9E3779B97F4A7C15) >> (64 - bits));
      buffer<uint64_t> words{values.size()};
      kernels::pack_bits(values, 7, bits, words.data());
      const auto* const packed = reinterpret_cast<const char*>(words.data());

      const size_t first = random.below(std::min<size_t>(values.size(), 20));
      const std::span<const int64_t> expected = std::span{values}.subspan(first);
      std::vector<int64_t> wide(expected.size());
      std::vector<uint32_t> narrow(expected.size());
      kernels::unpack_bits(packed, bits, first, 7, wide);
      kernels::unpack_bits(packed, bits, first, 7, narrow);
      BOOST_CHECK(std::ranges::equal(wide, expected));
      BOOST_CHECK(std::ranges::equal(narrow, expected, {}, {},
                                     [](int64_t each) { return static_cast<uint32_t>(each); }));
      std::ranges::fill(wide, 0);
      kernels::gather_bits(packed, bits, consecutive_rows(first, wide.size()).span(), 7, wide.data());
      BOOST_CHECK(std::ranges::equal(wide, expected));
    }
  });
}

BOOST_AUTO_TEST_CASE(scaled_integers_become_exactly_their_quotients) {
  on_every_instruction_set([](random_columns& random, const narrow_numbers&) {
    for (const double divisor : {1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6}) {
      std::vector<int64_t> values(300);
      std::vector<int64_t> expected;
      for (int64_t& each : values) {
        each = static_cast<int64_t>(random.below(SIZE_MAX) * 0x9E3779B97F4A7C15) >> (13 + random.below(50));
        expected.push_back(std::bit_cast<int64_t>(static_cast<double>(each) / divisor));
      }
      kernels::divide_into_reals(values, divisor);
      BOOST_CHECK(values == expected);
    }
  });
}

BOOST_AUTO_TEST_CASE(hashes_are_the_same_on_every_processor) {
  const std::vector<int64_t> words(37, 123'456'789);
  std::vector<uint64_t> first(words.size());
  kernels::mix_hashes(words, true, first.data());
  on_every_instruction_set([&](random_columns&, const narrow_numbers&) {
    std::vector<uint64_t> hashes(words.size());
    kernels::mix_hashes(words, true, hashes.data());
    BOOST_TEST(hashes == first);
  });
}

BOOST_AUTO_TEST_CASE(a_full_bucket_sends_searches_on_to_the_next) {
  on_every_instruction_set([](random_columns&, const narrow_numbers&) {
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
