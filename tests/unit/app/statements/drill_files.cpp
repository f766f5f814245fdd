#include "app/client/client.hpp"
#include "tests/support/scratch_folder.hpp"

#include <boost/test/unit_test.hpp>

namespace volley {

// The file is large enough to be sampled, and to be surveyed by several threads.
BOOST_AUTO_TEST_CASE(drill_finds_what_only_the_last_row_has) {
  std::string rows;
  for (int row = 0; row < 150'000; ++row)
    rows += R"({"id": 1, "extra": null, "place": {"zip": 7, "city": "Oslo"}})"
            "\n";
  rows += R"({"id": 2, "extra": {"a": "deep"}, "late": "new", "place": {"zip": 0.5, "b": 1, a: 2}})";
  const scratch_folder data;
  const scratch_folder files;
  const auto database =
      make_embedded_client({.data_folder = data.path(), .files = {.read_roots = {files.path()}}});
  int copies = 0;
  const auto answer = [&](std::string_view item, std::string_view condition, std::string_view options = "") {
    const std::string name = fmt::format("{}.json", ++copies); // So that nothing is known of it yet.
    files.write(name, rows);
    return first_column_of(*database, fmt::format("SET sqlDialect = 'drill'; SELECT CAST({} AS VARCHAR) FROM "
                                                  "TABLE(cp.`{}`(type => 'json'{})) t WHERE {}",
                                                  item, name, options, condition))
        .at(0);
  };
  BOOST_TEST(answer("COUNT(*)", "late = 'new'") == "1");
  BOOST_TEST(answer("COUNT(*)", "t.extra.a = 'deep'") == "1");
  BOOST_TEST(answer("COUNT(*)", "late = 'new'", ", schema => 'inline=(late VARCHAR)'") == "1");
  BOOST_TEST(answer("COUNT(*)", "nowhere IS NULL") == "150001");
  BOOST_TEST(answer("SUM(t.place.zip)", "TRUE") == "1050000.5");
  BOOST_TEST(answer("CAST(place AS JSON)", "id = 2") == R"({"zip":0.5,"city":null,"a":2,"b":1})");
}

BOOST_AUTO_TEST_CASE(drill_lists_the_read_roots_and_their_files) {
  const scratch_folder data;
  const scratch_folder files;
  files.write("a.csv", "1\n");
  const auto database = make_embedded_client(
      {.data_folder = data.path(), .files = {.read_roots = {files.path(), "s3://bucket"}}});
  using names = std::vector<std::string>;
  BOOST_TEST(first_column_of(*database, "SET sqlDialect = 'drill'; SHOW FILES FROM dfs") ==
             names{files.path()});
  BOOST_TEST(first_column_of(*database, "SET sqlDialect = 'drill'; SHOW FILES FROM cp") == names{"a.csv"});
}

} // namespace volley
