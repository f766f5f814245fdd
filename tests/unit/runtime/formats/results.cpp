#include "runtime/columns/column_builder.hpp"
#include "runtime/json/json.hpp"
#include "runtime/json/json_text.hpp"
#include "runtime/results/result_envelope.hpp"
#include "runtime/text/numbers.hpp"
#include "tests/unit/runtime/formats/reading.hpp"

#include <boost/test/unit_test.hpp>

#include <charconv>
#include <cmath>
#include <random>

namespace volley {
namespace {

std::string body_of(const result_options& options, const std::vector<column>& columns,
                    result_headers headers = {}) {
  const result_envelope envelope{options, headers};
  buffer<char> rows;
  make_result_writer(options)->append({columns, columns.front().size()}, rows);
  const std::string_view text{rows.data(), rows.size()};
  return envelope.opening() + std::string{text.substr(text.empty() ? 0 : envelope.bytes_to_drop())} +
         envelope.closing(!text.empty());
}

std::string cells_of(const data_type& type, const value::list& values,
                     result_options options = {.format = "array"}) {
  options.columns = {{"c", type}};
  return body_of(options, {make_column(type, values)});
}

} // namespace

BOOST_AUTO_TEST_SUITE(results)

BOOST_AUTO_TEST_CASE(each_format_frames_its_rows_as_druid_does) {
  const std::vector<field> fields{{"n", type_kind::bigint}, {"s", type_kind::text}};
  const std::vector columns{make_column(type_kind::bigint, value::list{1, {}}),
                            make_column(type_kind::text, value::list{"a,\"", "b"})};
  BOOST_TEST(body_of({"object", fields}, columns) == R"([{"n":1,"s":"a,\""},{"n":null,"s":"b"}])"
                                                     "\n");
  BOOST_TEST(body_of({"arrayLines", fields}, columns) == "[1,\"a,\\\"\"]\n[null,\"b\"]\n\n");
  BOOST_TEST(body_of({"csv", fields}, columns, {.names = true, .types = true}) ==
             "n,s\nLONG,STRING\n1,\"a,\"\"\"\n,b\n\n");
  BOOST_TEST(body_of({"array", fields}, {columns[0].slice(0, 0), columns[1].slice(0, 0)}) == "[]\n");
}

BOOST_AUTO_TEST_CASE(cells_are_spelled_as_druid_does) {
  BOOST_TEST(cells_of(type_kind::float64, {1.0, 1e7, std::nan("")}) == "[[1.0],[1.0E7],[\"NaN\"]]\n");
  BOOST_TEST(cells_of(type_kind::timestamp, {1}) == "[[\"1970-01-01T00:00:00.001Z\"]]\n");
  BOOST_TEST(cells_of(data_type::multi_value(), {value::list{"a"}, value::list{"a", "b"}}) ==
             R"([["a"],["[\"a\",\"b\"]"]])"
             "\n");
  BOOST_TEST(cells_of(data_type::list_of(type_kind::bigint), value::list(1, value::list{1, {}}),
                      {.format = "array", .stringify_arrays = false}) == "[[[1,null]]]\n");
}

BOOST_AUTO_TEST_CASE(csv_can_keep_formulas_as_text) {
  const result_options options{.format = "csv", .escapes_formulas = true};
  BOOST_TEST(cells_of(type_kind::text, {"=1+1", "@a,b", "-x", "plain"}, options) ==
             "'=1+1\n\"'@a,b\"\n'-x\nplain\n\n");
  BOOST_TEST(cells_of(type_kind::bigint, {-1}, options) == "-1\n\n");
}

BOOST_AUTO_TEST_CASE(flat_and_coded_text_survives_json) {
  std::mt19937 random{4};
  value::list texts;
  for (int entry = 0; entry < 50; ++entry) {
    std::string text(random() % 70, 'x');
    for (char& character : text)
      character = random() % 20 == 0 ? static_cast<char>(random() % 128) : character;
    texts.emplace_back(text);
  }
  buffer<uint32_t> codes{2000};
  std::ranges::generate(codes, [&] { return random() % texts.size(); });
  const column coded =
      column::of_codes(codes.share(), std::make_shared<const column>(make_column(type_kind::text, texts)));
  const json rows = json::parse(
      body_of({"array", {{"a", type_kind::text}, {"b", type_kind::text}}}, {coded, flatten(coded)}));
  BOOST_REQUIRE(rows.elements().size() == coded.size());
  for (size_t row = 0; row < coded.size(); ++row)
    BOOST_CHECK(rows.elements()[row] == json(json::array{coded.text(row), coded.text(row)}));
}

BOOST_AUTO_TEST_CASE(json_documents_keep_their_order_and_refuse_what_is_not_json) {
  const std::string text = R"({"b":[1,2.5,true,null],"a":"é\n"})";
  BOOST_TEST(json::parse(json::parse(text).to_pretty_string()).to_string() == text);
  for (const std::string& bad :
       {std::string{"{\"a\":}"}, std::string{"[1,]"}, std::string{"01"}, std::string{"{} x"},
        std::string{"\"\xFF\""}, std::string(2000, '[') + std::string(2000, ']')}) {
    std::string compact;
    BOOST_TEST(!append_compact_json(compact, bad));
    BOOST_TEST(!error_of([&] { json::parse(bad); }).empty());
  }
}

BOOST_AUTO_TEST_CASE(numbers_are_printed_with_the_fewest_digits_that_read_back) {
  std::mt19937_64 random{6};
  std::array<char, max_number_chars> text{};
  const auto digits_of = [](std::string number) {
    std::erase(number, '.');
    number.erase(std::min(number.find_first_of("eE"), number.size()));
    return number.erase(number.find_last_not_of('0') + 1).erase(0, number.find_first_not_of("-0"));
  };
  for (int round = 0; round < 20'000; ++round) {
    const int64_t integer = static_cast<int64_t>(random()) >> (random() % 64);
    const double real = static_cast<double>(integer) * std::pow(10.0, static_cast<int>(random() % 40) - 25);
    const std::string printed = double_to_string(real);
    const bool is_plain = real == 0 || (std::abs(real) >= 1e-3 && std::abs(real) < 1e7);
    const char* const end = std::to_chars(text.begin(), text.end(), real, std::chars_format::scientific).ptr;
    if (parse_real(printed) != real || digits_of(printed) != digits_of({text.cbegin(), end}) ||
        is_plain != (printed.find('E') == std::string::npos))
      BOOST_ERROR(printed);
    if (std::string(text.data(), print_integer(text.data(), integer)) != std::to_string(integer))
      BOOST_ERROR(integer);
  }
  BOOST_TEST(double_to_string(-1.7976931348623157e308) == "-1.7976931348623157E308");
  BOOST_TEST(double_to_string(1e-4) == "1.0E-4");
  BOOST_TEST(std::string(text.data(), print_float(text.data(), -1200.0F)) == "-1200.0");
  BOOST_TEST(std::string(text.data(), print_float(text.data(), 0.0F)) == "0.0");
  BOOST_TEST(std::string(text.data(), print_integer(text.data(), INT64_MIN)) == "-9223372036854775808");
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
