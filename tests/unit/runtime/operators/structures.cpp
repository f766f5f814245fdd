#include "runtime/grouping/key_packing.hpp"
#include "runtime/hashing/group_table.hpp"
#include "runtime/joins/join_index.hpp"
#include "runtime/joins/key_filter.hpp"
#include "runtime/sorting/sorted_runs.hpp"
#include "tests/support/random_columns.hpp"

#include <boost/test/unit_test.hpp>

#include <map>
#include <set>

namespace volley {
namespace {

struct random_rows {
  random_rows(uint64_t seed, size_t most_rows) : random{seed}, rows{.rows = 1 + random.below(most_rows)} {
    for (size_t left = 1 + random.below(3); left > 0; --left) {
      const data_type& type = types.emplace_back(random.any_type());
      order.push_back(
          {static_cast<uint32_t>(rows.columns.size()), random.below(2) == 0, random.below(2) == 0});
      content.push_back(random.values(type, rows.rows));
      rows.columns.push_back(random.column_of(type, content.back()));
    }
  }

  bool sorts_before(uint32_t left, uint32_t right) const {
    for (const order_key& key : order)
      if (const int found = compare_for(key, content[key.column][left], content[key.column][right]);
          found != 0)
        return found < 0;
    return false;
  }

  random_columns random;
  batch rows;
  std::vector<data_type> types;
  std::vector<std::vector<value>> content;
  std::vector<order_key> order;
};

value_bounds tight_bounds(std::span<const value> values) {
  value_bounds bounds{.nullable = std::ranges::count(values, value{}) > 0};
  for (const value& each : values) {
    if (!each.is_integer())
      continue;
    const integer_range known = bounds.range.value_or(integer_range{each.integer(), each.integer()});
    bounds.range = {std::min(known.min, each.integer()), std::max(known.max, each.integer())};
  }
  return bounds;
}

} // namespace

BOOST_AUTO_TEST_SUITE(structures)

BOOST_AUTO_TEST_CASE(sorting_is_stable_and_agrees_with_comparing_values) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const random_rows sample{seed, 300};
    buffer<uint32_t> expected = consecutive_rows(0, sample.rows.rows);
    std::ranges::sort(expected, [&](uint32_t left, uint32_t right) {
      return sample.sorts_before(left, right) || (left < right && !sample.sorts_before(right, left));
    });
    BOOST_CHECK_MESSAGE(std::ranges::equal(sorted_order(sample.rows, sample.order), expected),
                        "seed " << seed);

    std::vector<uint32_t> before;
    for (uint32_t row = 0; row < sample.rows.rows; ++row)
      if (sample.sorts_before(row, 0))
        before.push_back(row);
    BOOST_CHECK_MESSAGE(
        std::ranges::equal(rows_before(sample.rows, sample.rows.slice(0, 1), sample.order), before),
        "seed " << seed);
  }
}

BOOST_AUTO_TEST_CASE(ranges_of_sorted_runs_are_bounded_and_follow_each_other) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    random_rows sample{seed, 1000};
    std::vector<frame> frames;
    for (size_t first = 0; first < sample.rows.rows; first += frames.back().rows()) {
      const size_t count = std::min(1 + sample.random.below(400), sample.rows.rows - first);
      frames.push_back(
          frame::of_columns(count, pack(sort_rows(sample.rows.slice(first, count), sample.order))));
    }
    const sorted_runs runs{frames, sample.order};
    const size_t most_rows = 1 + sample.random.below(200);
    std::vector<batch> pieces;
    for (const order_range& range : runs.split(runs.whole(), most_rows)) {
      BOOST_TEST(range.rows() <= most_rows);
      pieces.push_back(sort_rows(runs.collect(range), sample.order));
    }
    const batch merged = concatenate(pieces);
    const batch expected = sort_rows(sample.rows, sample.order);
    for (size_t position = 0; position < expected.columns.size(); ++position)
      BOOST_CHECK_MESSAGE(values_of(merged.columns[position]) == values_of(expected.columns[position]),
                          "seed " << seed);
  }
}

BOOST_AUTO_TEST_CASE(packed_keys_unpack_whole_and_group_exactly_the_equal_rows) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    random_rows sample{seed, 600};
    std::vector<grouping_key> keys;
    for (const data_type& type : sample.types)
      keys.push_back(
          {type, sample.random.below(3) == 0 ? value_bounds{} : tight_bounds(sample.content[keys.size()])});
    const key_packing packing{keys};
    group_table table{packing.word_count(), packing.text_count()};
    std::vector<uint32_t> groups;
    for (size_t first = 0; first < sample.rows.rows; first += 50) {
      const batch piece = sample.rows.slice(first, std::min<size_t>(50, sample.rows.rows - first));
      std::ranges::copy(table.find_or_add(packing.pack(piece.columns)), std::back_inserter(groups));
    }

    const auto by_value = [&](uint32_t left, uint32_t right) { return sample.sorts_before(left, right); };
    const buffer<uint32_t> all = consecutive_rows(0, sample.rows.rows);
    BOOST_TEST(table.size() == std::set(all.begin(), all.end(), by_value).size(), "seed " << seed);
    const std::vector<column> found = packing.unpack(table.take_keys());
    for (size_t position = 0; position < found.size(); ++position)
      BOOST_CHECK_MESSAGE(values_of(gather(found[position], groups)) == sample.content[position],
                          "seed " << seed);
  }
}

BOOST_AUTO_TEST_CASE(every_join_index_lists_all_rows_of_a_code_and_no_others) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    random_columns random{seed};
    const size_t greatest = 1 + random.below(seed < 3 ? 100'000 : 300);
    const std::vector<uint32_t> drawn = random.rows(1 + random.below(seed < 3 ? 60'000 : 300), greatest + 1);
    const std::vector<uint64_t> codes{drawn.begin(), drawn.end()};
    std::vector<std::vector<uint32_t>> expected(greatest + 1);
    for (uint32_t row = 0; row < codes.size(); ++row)
      if (codes[row] != 0)
        expected[codes[row]].push_back(row);

    const index_needs needs{codes.size()};
    for (const auto& index :
         {make_direct_index(needs, greatest), make_hashed_index(needs), make_sorted_index(codes.size())}) {
      const auto code_half = [&](size_t half) {
        const size_t first = half * codes.size() / 2;
        const std::span<const uint64_t> part{codes.data() + first, ((half + 1) * codes.size() / 2) - first};
        return coded_rows{static_cast<uint32_t>(first), buffer<uint64_t>{part}};
      };
      shared_tasks tasks;
      index->add_build_tasks(2, code_half, tasks);
      while (tasks.help() != shared_tasks::outcome::complete) {
      }
      const buffer<uint32_t> all = consecutive_rows(0, greatest + 1);
      std::vector<uint32_t> heads(all.size());
      index->find(std::vector<uint64_t>{all.begin(), all.end()}, heads.data());
      std::vector<std::vector<uint32_t>> found(greatest + 1);
      for (const uint32_t code : all)
        while (heads[code] != 0)
          found[code].push_back(index->take_row(heads[code]));
      BOOST_CHECK_MESSAGE(found == expected, "seed " << seed);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_key_filter_passes_its_keys_and_few_others) {
  for (const unsigned spare_bits : {0U, 20U, 48U}) {
    random_columns random{spare_bits};
    std::vector<int64_t> keys(2000);
    std::ranges::generate(keys, [&] { return random.any_integer() >> spare_bits; });
    const auto added = std::span<const int64_t>{keys}.first(1000);
    key_filter filter;
    filter.prepare(kernels::find_extremes(added), added.size());
    filter.add(added);
    BOOST_TEST(filter.select(added).size() == added.size());
    BOOST_TEST(filter.select(std::span<const int64_t>{keys}.last(1000)).size() < 50U);
  }
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
