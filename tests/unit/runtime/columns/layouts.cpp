#include "runtime/base/error.hpp"
#include "runtime/columns/key_encoding.hpp"
#include "runtime/frames/frame_check.hpp"
#include "runtime/frames/frame_store.hpp"
#include "runtime/frames/packed_column.hpp"
#include "runtime/hashing/hash.hpp"
#include "tests/support/random_columns.hpp"

#include <boost/test/unit_test.hpp>

#include <cmath>

namespace volley {
namespace {

struct random_case {
  explicit random_case(uint64_t seed)
      : random{seed}, type{random.any_type()}, content{random.values(type, 1 + random.below(200))},
        source{random.column_of(type, content)} {}

  std::vector<value> content_at(row_span rows) const {
    std::vector<value> picked;
    for (const uint32_t row : rows)
      picked.push_back(row == no_row ? value{} : content[row]);
    return picked;
  }

  random_columns random;
  data_type type;
  std::vector<value> content;
  column source;
};

template <class Check>
void for_random_cases(const Check& check) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    random_case sample{seed};
    BOOST_TEST_CONTEXT("seed " << seed << ", " << sample.type.sql_name()) {
      check(sample);
    }
  }
}

int sign_of(int order) {
  return static_cast<int>(order > 0) - static_cast<int>(order < 0);
}

} // namespace

BOOST_AUTO_TEST_SUITE(layouts)

BOOST_AUTO_TEST_CASE(gathering_picks_the_same_rows_from_plain_and_packed_columns) {
  for_random_cases([](random_case& sample) {
    std::vector<uint32_t> rows = sample.random.rows(sample.random.below(300), sample.content.size());
    const packed_column packed = pack(sample.source);
    BOOST_CHECK(values_of(gather(sample.source, rows)) == sample.content_at(rows));
    BOOST_CHECK(values_of(packed.gather(rows)) == sample.content_at(rows));
    BOOST_CHECK(values_of(pack_rows(packed, rows).unpack()) == sample.content_at(rows));
    for (size_t index = 0; index < rows.size(); index += 3)
      rows[index] = no_row;
    BOOST_CHECK(values_of(gather_or_null(sample.source, rows)) == sample.content_at(rows));
    BOOST_CHECK(values_of(packed.gather_or_null(rows)) == sample.content_at(rows));
  });
}

BOOST_AUTO_TEST_CASE(concatenating_keeps_every_row_in_order) {
  for_random_cases([](random_case& sample) {
    const std::vector<value> more = sample.random.values(sample.type, 1 + sample.random.below(50));
    const std::vector<column> parts{sample.source, sample.random.column_of(sample.type, more)};
    sample.content.insert(sample.content.end(), more.begin(), more.end());
    BOOST_CHECK(values_of(concatenate(parts)) == sample.content);
    BOOST_CHECK(values_of(concatenate(std::vector{pack(parts[0]), pack(parts[1])}).unpack()) ==
                sample.content);
  });
}

BOOST_AUTO_TEST_CASE(a_frame_reads_the_same_in_memory_as_a_message_and_from_disk) {
  for_random_cases([](random_case& sample) {
    const frame made = frame::of_columns(sample.content.size(), std::vector{pack(sample.source)});
    frame_store spilled{true};
    spilled.push(made);
    BOOST_TEST(spilled.spilled_bytes() == made.size_bytes());
    for (const frame& copy : {made, read_checked_frame(made.flatten()), spilled.pop()})
      BOOST_CHECK(values_of(copy.columns().front().unpack()) == sample.content);
  });
}

BOOST_AUTO_TEST_CASE(a_received_frame_is_refused_if_it_leads_outside_its_buffers) {
  const auto receive = [](const column& sent) {
    read_checked_frame(frame::of_columns(sent.size(), std::vector{pack(sent)}).flatten());
  };
  const auto positions = [](const std::vector<uint32_t>& given) {
    return buffer<uint32_t>{std::span{given}}.share();
  };
  const column words = make_column(type_kind::text, std::vector<value>{"ab", "c"});
  BOOST_CHECK_NO_THROW(receive(words));
  BOOST_CHECK_THROW(receive(column::of_texts(positions({0, 9, 3}), words.shared_bytes())), query_error);

  packed_column coded = pack(make_column(type_kind::bigint, std::vector<value>{0, 1}));
  coded.shape = layout::texts;
  coded.dictionary = std::make_shared<const column>(make_column(type_kind::text, std::vector<value>{"ab"}));
  const shared_array<char> message = frame::of_columns(coded.rows, std::vector{coded}).flatten();
  BOOST_CHECK_THROW(read_checked_frame(message), query_error);
  BOOST_CHECK_THROW(check_pointers(message.span().first(message.size() - sizeof(uint64_t))), query_error);

  const std::vector no_fields{packed_column{.shape = layout::structs, .rows = 1}};
  BOOST_CHECK_THROW(read_checked_frame(frame::of_columns(1, no_fields).flatten()), query_error);

  // One segment of one word, which points to a list of 2^28 empty elements.
  const std::array<uint32_t, 4> endless{0, 1, 1, 1U << 31U};
  BOOST_CHECK_THROW(check_pointers(buffer<uint32_t>{std::span{endless}}.share().as<char>().span()),
                    query_error);
}

BOOST_AUTO_TEST_CASE(keys_convert_back_and_compare_as_their_values_do) {
  for_random_cases([](random_case& sample) {
    const column keys = as_key(sample.source);
    BOOST_CHECK(values_of(from_key(keys, sample.type)) == sample.content);
    for (size_t row = 1; row < keys.size(); ++row)
      BOOST_TEST(sign_of(compare(keys.value_at(row - 1), keys.value_at(row))) ==
                 sign_of(compare(sample.content[row - 1], sample.content[row])));
  });
}

BOOST_AUTO_TEST_CASE(a_hash_depends_on_the_value_and_not_on_how_it_is_held) {
  for_random_cases([](random_case& sample) {
    const size_t rows = sample.content.size();
    const column plain = make_column(sample.type, sample.content);
    BOOST_CHECK(std::ranges::equal(hash_rows({&plain, 1}, rows), hash_rows({&sample.source, 1}, rows)));
  });
}

BOOST_AUTO_TEST_CASE(both_zeros_are_one_key_and_so_is_every_nan) {
  const column keys =
      as_key(make_column(type_kind::float64, std::vector<value>{0.0, -0.0, NAN, -NAN, HUGE_VAL}));
  BOOST_TEST(keys.integers()[0] == keys.integers()[1]);
  BOOST_TEST(keys.integers()[2] == keys.integers()[3]);
  BOOST_TEST(keys.integers()[4] < keys.integers()[2]);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
