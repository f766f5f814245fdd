#include "tests/integration/support/test_server.hpp"

#include <boost/test/unit_test.hpp>

#include <csignal>

namespace volley {
namespace {

constexpr std::string_view walks = "timestamp,walker,km,sights\n"
                                   "2024-05-01 08:00:00,Ada,4.5,lake|heron\n"
                                   "2024-05-02 09:30:00,Bo,12,lake\n"
                                   "2024-05-03 07:15:00,Ada,3,heron|mill|heron\n";

/// Runs commands on a data folder of its own.
struct embedded_commands {
  outcome run(arguments words, std::string_view input = {}) const {
    words.insert(words.end(), {"--data-dir", folder.path_of("data")});
    return run_volley(words, input);
  }

  std::string output_of(const arguments& words, std::string_view input = {}) const {
    const outcome result = run(words, input);
    BOOST_TEST(result.exit_code == 0, result.errors);
    return result.output;
  }

  std::string csv_of(const std::string& sql) const { return output_of({"sql", "--format", "csv", sql}); }

  scratch_folder folder;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(commands, embedded_commands)

BOOST_AUTO_TEST_CASE(results_print_in_four_formats_here_and_from_a_server) {
  const test_server server;
  const std::string sql = "SELECT * FROM (VALUES (1, 'one, 1'), (20, NULL)) AS t (n, word) ORDER BY n";
  for (const auto& [format, expected] : {
           std::pair{"table", " n │ word\n───┼───────\n 1 │ one, 1\n20 │ NULL\n(2 rows)\n"},
           std::pair{"csv", "n,word\n1,\"one, 1\"\n20,\n"},
           std::pair{"json", "[{\"n\":1,\"word\":\"one, 1\"},{\"n\":20,\"word\":null}]\n"},
           std::pair{"jsonl", "{\"n\":1,\"word\":\"one, 1\"}\n{\"n\":20,\"word\":null}\n"},
       }) {
    BOOST_TEST(output_of({"sql", sql, "--format", format}) == expected);
    BOOST_TEST(run_volley({"sql", sql, "--format", format, "--url", server.url()}).output == expected);
  }
}

BOOST_AUTO_TEST_CASE(a_table_shows_every_digit_of_a_decimal) {
  const std::string table =
      output_of({"sql", "SET sqlDialect = 'drill'; SELECT CAST(d AS DECIMAL(18, 2)) AS d "
                        "FROM (VALUES ('1234567890123456.78'), ('2.5'), (NULL)) AS t (d)"});
  for (const char* line : {"\n1234567890123456.78\n", " 2.50\n", " NULL\n"})
    CHECK_CONTAINS(table, line);
}

BOOST_AUTO_TEST_CASE(text_in_utf16_is_called_that) {
  const std::string_view text{"\xFF\xFEx\0", 4};
  CHECK_CONTAINS(run({"sql"}, text).errors, "UTF-16");
  CHECK_CONTAINS(run({"serve", "--port", "0", "--config", folder.write("wide", text)}).errors, "UTF-16");
}

BOOST_AUTO_TEST_CASE(a_script_keeps_its_settings_and_stops_at_the_first_error) {
  const outcome result = run({"sql", "--format", "jsonl"}, "SET sqlTimeZone = 'Asia/Tokyo'; -- a comment;\n"
                                                           "SELECT MILLIS_TO_TIMESTAMP(0) AS \"a;b\";\n"
                                                           "SELECT\n  nothing;\n"
                                                           "SELECT 3;\n");
  BOOST_TEST(result.output == "{\"a;b\":\"1970-01-01T09:00:00.000+09:00\"}\n");
  BOOST_TEST(result.exit_code == 1);
  CHECK_CONTAINS(result.errors, "4 |   nothing");
}

BOOST_AUTO_TEST_CASE(exit_codes_tell_failures_apart) {
  BOOST_TEST(run({"sql", "--format", "xml"}).exit_code == 2);
  const outcome misspelt = run_volley({"serv"});
  BOOST_TEST(misspelt.exit_code == 2);
  CHECK_CONTAINS(misspelt.errors, "volley serve");

  test_server server;
  BOOST_TEST(run_volley({"sql", "SELECT nothing", "--url", server.url()}).exit_code == 1);
  server.child().send_signal(SIGTERM);
  BOOST_TEST(server.child().wait().exit_code == 0);
  BOOST_TEST(run_volley({"sql", "SELECT 1", "--url", server.url()}).exit_code == 3);
}

BOOST_AUTO_TEST_CASE(an_interrupt_cancels_the_query_on_the_server) {
  const test_server server;
  server.load_numbers(1000);
  process client{volley_command({"sql", std::string{endless_query}, "--url", server.url()})};
  wait_until("the query runs", [&] { return server.live_queries() == 1; });
  client.send_signal(SIGINT);
  BOOST_TEST(client.wait().exit_code == 130);
  wait_until("the query is gone", [&] { return server.live_queries() == 0; });
}

BOOST_AUTO_TEST_CASE(load_infers_the_time_the_types_and_the_lists) {
  const arguments load{"load", folder.write("walks.csv", walks), "--table", "my walks", "--list-delimiter",
                       "|"};
  CHECK_CONTAINS(output_of(load), "Loaded 3 rows");
  BOOST_TEST(csv_of(R"(SELECT MIN(__time) AS t, SUM(km) AS km FROM "my walks")") ==
             "t,km\n2024-05-01T08:00:00.000Z,19.5\n");
  BOOST_TEST(csv_of(R"(SELECT sights, COUNT(*) AS n FROM "my walks" GROUP BY 1 ORDER BY 1)") ==
             "sights,n\nheron,3\nlake,2\nmill,1\n");

  output_of(load);
  BOOST_TEST(csv_of(R"(SELECT COUNT(*) AS n FROM "my walks")") == "n\n6\n");
  output_of({"load", load[1], "--table", "my walks", "--replace"});
  BOOST_TEST(csv_of(R"(SELECT COUNT(*) AS n FROM "my walks")") == "n\n3\n");
}

BOOST_AUTO_TEST_CASE(load_reads_times_in_any_stated_or_evident_form) {
  const auto time_loaded = [&](const std::string& spelling, const arguments& options) {
    arguments load{"load", folder.write("t.csv", "ts,v\n" + spelling + ",1\n"), "--table", "t", "--replace"};
    load.insert(load.end(), options.begin(), options.end());
    output_of(load);
    return csv_of("SELECT __time FROM t");
  };
  const std::string expected = "__time\n2024-03-01T00:00:00.000Z\n";
  for (const char* spelling : {"2024-03-01", "2024-03-01T01:00:00+01:00", "1709251200", "1709251200000"})
    BOOST_TEST(time_loaded(spelling, {}) == expected);
  BOOST_TEST(time_loaded("01/03/2024", {"--time", "ts", "--time-format", "dd/MM/yyyy"}) == expected);
}

BOOST_AUTO_TEST_CASE(a_dry_run_prints_a_statement_that_loads_the_same) {
  const std::string path = folder.write("it's.json", R"({"a\"b":1,"tags":["x","y"]})");
  const std::string statement = output_of({"load", path, "--table", "t", "--dry-run"});
  BOOST_TEST(run({"sql", "SELECT * FROM t"}).exit_code == 1);
  output_of({"sql"}, statement);
  BOOST_TEST(csv_of(R"(SELECT "a""b" AS n FROM t)") == "n\n1\n");
}

BOOST_AUTO_TEST_CASE(load_names_what_is_wrong) {
  const outcome missing = run({"load", folder.path_of("none.csv"), "--table", "t"});
  BOOST_TEST(missing.exit_code == 1);
  CHECK_CONTAINS(missing.errors, "none.csv");
  CHECK_CONTAINS(run({"load", folder.write("w.csv", walks), "--table", "t", "--time", "timestmp"}).errors,
                 "Did you mean [timestamp]?");
}

BOOST_AUTO_TEST_CASE(a_server_obeys_its_properties) {
  const test_server server{{"--config", folder.write("runtime.properties",
                                                     "druid.msq.dart.enabled = false\n"
                                                     "druid.msq.dart.worker.concurrentQueries = 3\n"
                                                     "druid.msq.dart.query.context.sqlTimeZone = +02:00\n")}};
  BOOST_TEST(server.get("/status/properties").at("druid.msq.dart.worker.concurrentQueries").text() == "3");
  BOOST_TEST(server.rows("SELECT MILLIS_TO_TIMESTAMP(0)") == R"([["1970-01-01T02:00:00.000+02:00"]])");
  BOOST_TEST(server.send(query_request("SET engine = 'msq-dart'; SELECT 1")).status == 400);
}

BOOST_AUTO_TEST_CASE(a_server_refuses_to_start_on_bad_settings) {
  const outcome unknown =
      run({"serve", "--config", folder.write("bad.properties", "\ndruid.msq.dart.enable=true")});
  BOOST_TEST(unknown.exit_code == 1);
  CHECK_CONTAINS(unknown.errors, "bad.properties, line 2");
  CHECK_CONTAINS(run({"serve", "--port", "0", "--listen", "0.0.0.0"}).errors, "--trusted-proxy");
  BOOST_TEST(run({"serve", "--memory", "lots"}).exit_code == 2);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
