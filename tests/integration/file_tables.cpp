#include "tests/integration/support/test_server.hpp"

#include <boost/test/unit_test.hpp>

namespace volley {

BOOST_FIXTURE_TEST_SUITE(file_tables, test_server)

BOOST_AUTO_TEST_CASE(types_that_drift_after_many_rows_widen_unseen) {
  std::string lines;
  for (int copy = 0; copy <= 100'000; ++copy)
    lines += "{\"id\":1,\"w\":4,\"xs\":null}\n";
  lines += "{\"id\":2,\"w\":2.5,\"xs\":[]}\n{\"id\":3,\"w\":null,\"xs\":[7,null,1.5]}\n";
  for (const char* const name : {"m.json", "summed.json", "streamed.json"})
    files.write(name, lines);
  BOOST_TEST(rows("SELECT SUM(w), COUNT(xs[0]), SUM(xs[2]) FROM cp.`m.json`",
                  json::object{{"sqlDialect", "drill"}}) == "[[400006.5,1,1.5]]");
  BOOST_TEST(rows("SELECT SUM(w) FROM 'summed.json'") == "[[400006.5]]");
  BOOST_TEST(rows("SELECT w FROM 'streamed.json' WHERE id = 1 LIMIT 1") == "[[4.0]]");
}

BOOST_AUTO_TEST_CASE(a_load_keeps_a_value_that_comes_after_a_million_numbers) {
  files.write("t.csv", "n\n" + number_lines(1'000'000) + "007\n");
  ingest("INSERT INTO t SELECT n FROM 't.csv' PARTITIONED BY ALL");
  BOOST_TEST(rows("SELECT COUNT(*), MIN(n) FROM t") == R"([[1000001,"007"]])");
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
