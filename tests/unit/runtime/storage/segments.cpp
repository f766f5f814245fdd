#include "runtime/base/error.hpp"
#include "runtime/sorting/text_ranks.hpp"
#include "runtime/storage/ranking.hpp"
#include "runtime/storage/segment.hpp"
#include "runtime/storage/segment_writer.hpp"
#include "tests/support/random_columns.hpp"
#include "tests/support/scratch_folder.hpp"

#include <boost/test/unit_test.hpp>

#include <numeric>
#include <set>

namespace volley {
namespace {

struct segment_fixture {
  segment_summary write(const data_type& type, const column& values) {
    path = folder.path_of(std::to_string(++files));
    return write_segment(folder.path(), std::to_string(files), {}, std::vector<field>{{"c", type}},
                         {{values}, values.size()});
  }

  static std::vector<value> read(const std::string& file_path) {
    const segment opened{file_path};
    const stored_column* const stored = opened.find_column("c");
    return stored == nullptr ? std::vector<value>{} : values_of(stored->data.read(0, opened.rows()));
  }

  scratch_folder folder;
  size_t files = 0;
  std::string path;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(segments, segment_fixture)

BOOST_AUTO_TEST_CASE(every_type_reads_back_as_it_was_written) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    random_columns random{seed};
    const data_type type = random.any_type();
    const std::vector<value> content = random.values(type, 1 + random.below(seed % 20 == 0 ? 9000 : 100));
    const segment_summary summary =
        parse_segment_summary(serialize(write(type, random.column_of(type, content))));
    BOOST_CHECK_MESSAGE(read(path) == content, "seed " << seed);
    const std::vector<uint32_t> picked = random.rows(5, content.size());
    const column some = segment{path}.find_column("c")->data.gather(picked);
    for (size_t index = 0; index < picked.size(); ++index)
      BOOST_CHECK_MESSAGE(some.value_at(index) == content[picked[index]], "seed " << seed);
    BOOST_TEST(summary.columns.front().null_rows ==
               static_cast<size_t>(std::ranges::count(content, value{})));
  }
}

BOOST_AUTO_TEST_CASE(ordered_and_stepped_numbers_read_back_and_filter) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    random_columns random{seed};
    const int64_t step = std::array<int64_t, 4>{1, 3, 86'400'000, int64_t{1} << 33}.at(seed % 4);
    const int64_t slope = std::array<int64_t, 3>{0, 1, 1000}.at(seed % 3);
    const size_t jitter = 1 + random.below(300);
    buffer<int64_t> made{1 + random.below(30'000)};
    for (size_t row = 0; row < made.size(); ++row)
      made[row] =
          (((static_cast<int64_t>(row) * slope) + static_cast<int64_t>(random.below(jitter))) * step) - 77;
    const shared_array<int64_t> values = made.share();
    const stored_numbers stored = stored_numbers::of(values);

    const size_t first = random.below(values.size());
    const std::span<const int64_t> expected = values.span().subspan(first);
    std::vector<int64_t> found(expected.size());
    stored.read(first, found);
    BOOST_CHECK_MESSAGE(std::ranges::equal(found, expected), "seed " << seed);
    std::ranges::fill(found, 0);
    stored.gather(consecutive_rows(first, found.size()).span(), found.data());
    BOOST_CHECK_MESSAGE(std::ranges::equal(found, expected), "seed " << seed);

    const int64_t least = values[random.below(values.size())];
    const int64_t greatest = std::midpoint(least, stored.max);
    std::vector<uint64_t> bitmap((found.size() + 63) / 64);
    stored.mark_in_range(first, found.size(), least, greatest, bitmap.data());
    size_t wrong_rows = 0;
    for (size_t row = 0; row < found.size(); ++row)
      wrong_rows += ((bitmap[row / 64] >> (row % 64)) & 1U) !=
                    (least <= found[row] && found[row] <= greatest ? 1U : 0U);
    BOOST_TEST(wrong_rows == 0U, "seed " << seed);
  }
}

BOOST_AUTO_TEST_CASE(prices_take_at_most_two_bytes_each) {
  std::vector<value> prices;
  for (int cents = 0; cents < 50'000; ++cents)
    prices.emplace_back(cents / 100.0);
  BOOST_TEST(write(type_kind::float64, make_column(type_kind::float64, prices)).file_bytes < 102'000U);
  BOOST_CHECK(read(path) == prices);
}

BOOST_AUTO_TEST_CASE(a_multi_value_row_is_sorted_and_keeps_its_repeats) {
  const data_type type = data_type::multi_value();
  write(type,
        make_column(type, std::vector<value>{value::list{"b", "a", "b"}, value::list{}, value::list{"c"}}));
  BOOST_CHECK((read(path) == std::vector<value>{value::list{"a", "b", "b"}, value{}, value::list{"c"}}));
}

BOOST_AUTO_TEST_CASE(a_changed_or_missing_byte_never_changes_the_values) {
  const std::vector<value> content{"one", "two", value{}, "three"};
  write(type_kind::text, make_column(type_kind::text, content));
  const std::string whole = read_whole_file(path);
  size_t refusals = 0;
  for (size_t position = 0; position < whole.size(); ++position) {
    std::string changed = whole;
    changed[position] = static_cast<char>(changed[position] + 1);
    for (const std::string& damaged : {changed, whole.substr(0, position)}) {
      try {
        BOOST_CHECK_MESSAGE(read(folder.write("damaged", damaged)) == content, "byte " << position);
      } catch (const query_error& error) {
        BOOST_TEST(error.message().find("damaged") != std::string::npos);
        ++refusals;
      }
    }
  }
  BOOST_TEST(refusals > whole.size());
}

BOOST_AUTO_TEST_CASE(front_coded_texts_are_found_and_read_in_any_order) {
  random_columns random{1};
  std::set<std::string> distinct{""};
  while (distinct.size() < 500)
    distinct.insert(std::string(random.below(600), 'a') + std::to_string(random.below(50)) +
                    std::string(random.below(300), 'z'));
  const std::vector<value> sorted{distinct.begin(), distinct.end()};
  const front_coded_texts coded = front_coded_texts::of(make_column(type_kind::text, sorted));
  text_reader reader;
  for (const uint32_t entry : random.rows(2000, sorted.size())) {
    const std::string text{reader.read(coded, entry)};
    BOOST_CHECK(value{text} == sorted[entry]);
    BOOST_TEST(coded.lower_bound(text) == entry);
    BOOST_TEST(coded.lower_bound(text + '\0') == entry + 1);
  }
}

BOOST_AUTO_TEST_CASE(templated_texts_are_compressed_and_read_back) {
  random_columns random{2};
  std::vector<value> lines;
  size_t plain_bytes = 0;
  for (size_t row = 0; row < 20'000; ++row) {
    std::string line = fmt::format("{:x} GET /shop/cart?item={} took {} ms", random.below(1U << 30U),
                                   random.below(100), random.below(10));
    if (row % 100 == 0)
      line += static_cast<char>(random.below(256)); // Too rare for a symbol.
    plain_bytes += line.size();
    lines.emplace_back(std::move(line));
  }
  BOOST_TEST(write(type_kind::text, make_column(type_kind::text, lines)).file_bytes < plain_bytes / 2);
  BOOST_CHECK(read(path) == lines);
  const segment opened{path};
  const stored_values& stored = opened.find_column("c")->data;
  const front_coded_texts& entries = stored.dictionary->entries();
  BOOST_TEST(!entries.compression.empty());
  for (const uint32_t row : random.rows(200, lines.size())) {
    BOOST_CHECK(stored.gather({&row, 1}).value_at(0) == lines[row]);
    BOOST_TEST(entries.text_at(entries.lower_bound(lines[row].text())) == lines[row].text());
  }
}

BOOST_AUTO_TEST_CASE(each_compressed_run_expands_on_its_own) {
  for (uint64_t seed = 0; seed < 12; ++seed) {
    random_columns random{seed};
    buffer<char> bytes;
    std::vector<uint32_t> starts;
    for (size_t runs = 1 + random.below(40); runs > 0; --runs) {
      starts.push_back(bytes.size());
      for (size_t left = 100 + random.below(900); left > 0; --left)
        bytes.push_back(static_cast<char>(random.below(60) == 0 ? random.below(256) : 255 * random.below(2)));
    }
    const symbol_table table = symbol_table::suiting(bytes.span());
    BOOST_REQUIRE(!table.empty());
    std::vector<uint32_t> moved = starts;
    const buffer<char> codes = table.compress(bytes.span(), moved);
    starts.push_back(bytes.size());
    moved.push_back(codes.size());
    for (size_t run = 0; run + 1 < starts.size(); ++run) {
      std::string expanded(codes.size() * symbol_table::most_symbol_bytes, '?');
      table.expand({codes.data() + moved[run], codes.data() + moved[run + 1]}, expanded.data());
      BOOST_TEST(expanded.starts_with({bytes.data() + starts[run], bytes.data() + starts[run + 1]}),
                 "seed " << seed);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_ranking_numbers_the_texts_of_all_dictionaries_in_order) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    random_columns random{seed};
    std::vector<column> sources;
    for (size_t left = 1 + random.below(4); left > 0; --left)
      sources.push_back(with_sorted_dictionary(make_column(
          type_kind::text, random.values(type_kind::text, 1 + random.below(seed < 6 ? 20'000 : 60)))));
    ranking ranks{sources.size(),
                  [&](size_t source) { return front_coded_texts::of(*sources[source].dictionary()); }};
    while (ranks.build_tasks().help() != shared_tasks::outcome::complete) {
    }
    std::set<std::string_view> distinct;
    for (size_t source = 0; source < sources.size(); ++source) {
      const column& texts = sources[source];
      for (size_t code = 0; code < texts.dictionary()->size(); ++code)
        distinct.insert(texts.dictionary()->text(code));
      const column numbers = stored_values::of(texts).read(0, texts.size(), ranks.ranks_of_codes(source));
      BOOST_CHECK_MESSAGE(values_of(ranks.decode(numbers)) == values_of(texts), "seed " << seed);
    }
    BOOST_REQUIRE(ranks.size() == distinct.size());
    std::vector<value> numbers;
    std::vector<value> expected;
    for (const std::string_view text : distinct) {
      numbers.emplace_back(static_cast<int64_t>(numbers.size()));
      expected.emplace_back(std::string{text});
    }
    BOOST_CHECK_MESSAGE(values_of(ranks.decode(make_column(type_kind::bigint, numbers))) == expected,
                        "seed " << seed);
  }
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
