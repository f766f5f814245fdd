#include "runtime/realtime/append_stream.hpp"
#include "runtime/realtime/message_parsing.hpp"
#include "tests/unit/runtime/catalog/catalog_fixture.hpp"

#include <random>

namespace volley {
namespace {

parsed_messages parse(std::string_view text, const table* existing = nullptr,
                      const std::string& time_field = {}) {
  std::vector<std::string_view> lines;
  split_lines(text, lines);
  return parse_messages(lines, existing, {.time_field = time_field}, 42);
}

std::string types_of(const parsed_messages& parsed) {
  std::string text;
  for (const field& each : parsed.columns)
    text += fmt::format("{} {}{}, ", each.name, each.type.sql_name(), each.type.is_multi_value() ? "S" : "");
  return text;
}

std::vector<size_t> rejected_places(const parsed_messages& parsed) {
  std::vector<size_t> places;
  for (const auto& [place, reason] : parsed.rejections)
    places.push_back(place);
  return places;
}

struct append_fixture : catalog_fixture {
  append_receipt commit(const append_request& request) { return stream.commit({&request, 1}).front(); }
  uint64_t rows_of(const std::string& name) const {
    const auto found = tables->snapshot()->find_table(name);
    return found ? found->rows : 0;
  }

  append_stream stream{*tables};
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(appending, append_fixture)

BOOST_AUTO_TEST_CASE(new_fields_take_the_types_of_their_values) {
  const parsed_messages parsed =
      parse("\xEF\xBB\xBF"
            R"({"n":1,"r":1,"zip":"007","at":"2020-01-01T00:00:00Z","tags":["a"],"o":{"k":1}})"
            "\r\n\n  "
            R"({"r":2.5,"never":null,"__time":"1970-01-01T00:00:01Z"})");
  BOOST_TEST(
      types_of(parsed) ==
      fmt::format("__time TIMESTAMP, n BIGINT, r DOUBLE, zip VARCHAR, at VARCHAR, tags VARCHARS, o {}, ",
                  data_type{type_kind::json}.sql_name()));
  BOOST_TEST(parsed.rows.columns[0].integers()[0] == 42);
  BOOST_TEST(parsed.rows.columns[0].integers()[1] == 1000);
}

BOOST_AUTO_TEST_CASE(a_stray_value_is_rejected_and_a_fraction_widens_its_column) {
  const table existing{
      .columns = {{.name = "n", .type = type_kind::bigint, .min = int64_t{0}, .max = int64_t{9}},
                  {.name = "id", .type = type_kind::bigint, .min = int64_t{0}, .max = INT64_MAX},
                  {.name = "s", .type = data_type::sketch("hll")}}};
  const parsed_messages parsed =
      parse("{\"n\":1.5}\n{\"n\":\"many\"}\n{\"id\":1.5}\n{\"s\":1}\n{\"id\":3}", &existing);
  BOOST_TEST(types_of(parsed) == "__time TIMESTAMP, n DOUBLE, id BIGINT, ");
  BOOST_TEST(rejected_places(parsed) == (std::vector<size_t>{1, 2, 3}));
  BOOST_TEST(parsed.rows.columns.size() == 3);
}

BOOST_AUTO_TEST_CASE(a_surprise_is_met_alike_early_and_late_among_many_messages) {
  const table existing{.columns = {{.name = "n", .type = type_kind::bigint, .min = 0, .max = 9},
                                   {.name = "s", .type = type_kind::text},
                                   {.name = "rare", .type = type_kind::bigint}}};
  std::string usual;
  for (int count = 0; count < 300; ++count)
    usual += R"({"__time":1,"n":1,"s":"a","rare":null})"
             "\n";
  for (const std::string surprise :
       {R"({"rare":1,"n":1.5})", R"({"rare":1,"s":["b","c"]})", R"({"rare":1,"new":1})",
        R"({"rare":1,"n":"x"})", R"({"rare":true})", R"({"rare":2,"s":{"k":1}})"}) {
    BOOST_TEST_INFO_SCOPE(surprise);
    const parsed_messages early = parse(R"({"n":1,"s":"a"})"
                                        "\n" +
                                            surprise,
                                        &existing);
    const parsed_messages late = parse(usual + surprise, &existing);
    BOOST_REQUIRE_EQUAL(types_of(late), types_of(early));
    BOOST_TEST(late.rejections.size() == early.rejections.size());
    for (size_t column = 1; column < late.columns.size(); ++column)
      if (early.rejections.empty())
        BOOST_TEST(late.rows.columns[column].value_at(300).to_string() ==
                   early.rows.columns[column].value_at(1).to_string());
  }
}

BOOST_AUTO_TEST_CASE(a_named_time_field_is_required) {
  const parsed_messages parsed = parse("{\"at\":5}\n{\"n\":1}\n{\"at\":\"soon\"}", nullptr, "at");
  BOOST_TEST(rejected_places(parsed) == (std::vector<size_t>{1, 2}));
  BOOST_TEST(parsed.rows.columns[0].integers()[0] == 5);
}

BOOST_AUTO_TEST_CASE(a_bad_message_never_takes_a_neighbour_with_it) {
  std::string too_wide = "{";
  for (int number = 0; number < 2001; ++number)
    too_wide += fmt::format("\"f{}\":1,", number);
  too_wide.back() = '}';
  const std::vector<std::string> bad{"{",           "}",          "[1]",
                                     "oops",        R"({"a":{})", R"({"n":1}{"n":2})",
                                     R"({"n":1}})", R"({"a":"})", "{\"a\":\"\xFF\"}",
                                     R"({"a":[})",  too_wide};
  std::mt19937 random{3}; // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 100; ++round) {
    std::string text;
    std::vector<size_t> bad_places;
    time_list good;
    for (size_t place = 0; place < 12; ++place) {
      if (random() % 3 == 0) {
        text += bad[random() % bad.size()] + "\n";
        bad_places.push_back(place);
      } else {
        text += fmt::format("{{\"__time\":{}}}\n", good.emplace_back(place));
      }
    }
    BOOST_TEST_CONTEXT(text.substr(0, 300)) {
      const parsed_messages parsed = parse(text);
      BOOST_REQUIRE(rejected_places(parsed) == bad_places);
      BOOST_REQUIRE(std::ranges::equal(parsed.rows.columns.at(0).integers(), good));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_key_makes_a_retry_harmless) {
  const append_request keyed{.table = "t", .key = "k", .lines = "{\"n\":1}\nbad\n{\"n\":2}"};
  const std::vector<append_request> group{keyed, {.table = "t", .lines = "{\"n\":3}"}, keyed};
  const std::vector<append_receipt> receipts = stream.commit(group);
  BOOST_TEST((receipts[0].added_rows == 2 && receipts[0].rejected_rows == 1 && !receipts[0].is_duplicate));
  BOOST_TEST((receipts[1].added_rows == 1 && receipts[1].rejected_rows == 0));
  BOOST_TEST((receipts[2].added_rows == 2 && receipts[2].is_duplicate));
  const auto other_broker = open();
  BOOST_TEST(append_stream{*other_broker}.commit({&keyed, 1}).front().is_duplicate);
  BOOST_TEST(rows_of("t") == 3);
  BOOST_TEST(rows_of("t_rejected") == 1);
  BOOST_TEST(tables->snapshot()->segments_of("t")->size() == 1);
}

BOOST_AUTO_TEST_CASE(offsets_must_continue_the_stored_ones) {
  commit({.table = "t", .lines = "{}", .offsets = {{.topic = "a", .next_offset = 5}}});
  BOOST_CHECK_EXCEPTION(commit({.table = "t", .lines = "{}", .offsets = {{.topic = "a", .next_offset = 5}}}),
                        query_error, has_category(error_category::conflict));
  commit({.table = "t", .lines = "{}", .offsets = {{.topic = "a", .stored_offset = 5, .next_offset = 6}}});
  BOOST_TEST(rows_of("t") == 2);
  BOOST_TEST(read_offsets(*tables, "t", "a").at(0) == 6);
  BOOST_TEST(files_after_grace() == 2);
}

BOOST_AUTO_TEST_CASE(a_stream_goes_on_after_its_lease_lapsed) {
  commit({.table = "t", .lines = "{}"});
  clock += lease_millis;
  open()->tidy();
  commit({.table = "t", .lines = "{}"});
  BOOST_TEST(rows_of("t") == 2);
  BOOST_TEST(files_after_grace() == 2);
  BOOST_TEST(tables->tasks().empty());
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
