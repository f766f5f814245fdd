#include "tests/integration/support/test_server.hpp"

#include <boost/test/unit_test.hpp>

#include <csignal>

namespace volley {

BOOST_FIXTURE_TEST_SUITE(monitoring, test_server)

BOOST_AUTO_TEST_CASE(top_shows_where_a_stalled_query_waits) {
  load_numbers(1000);
  client_connection stalled{url()};
  stalled.send(query_request("SELECT *\nFROM numbers a, numbers b, numbers c -- \x1b[2J",
                             json::object{{"sqlQueryId", "slow"}}));
  std::string view;
  wait_until("a partition lacks credit", [&] {
    view = run_volley({"top", "--once", "--url", url()}).output;
    return contains(view, "awaiting credit");
  });
  for (const char* part : {"query slow", "SELECT * FROM numbers a", "stage 0", "partition 0", "task "})
    CHECK_CONTAINS(view, part);
  BOOST_TEST(!contains(view, "\x1b"));

  const json answer = json::parse(run_volley({"top", "--json", "--url", url()}).output);
  BOOST_TEST(answer.at("nodes").elements().size() == 1);
  BOOST_TEST(answer.at("queries").elements().at(0).at("sqlQueryId").text() == "slow");
}

BOOST_AUTO_TEST_CASE(metrics_count_statements_by_outcome) {
  load_numbers(7);
  rows("SELECT * FROM numbers WHERE n < 4");
  send(query_request("SELEKT"));
  const std::string metrics = send({.method = "GET", .target = "/metrics"}).body;
  for (const char* line : {"volley_statements_total{api=\"druid\",outcome=\"success\"} 1\n",
                           "volley_statements_total{api=\"druid\",outcome=\"invalid\"} 1\n",
                           "volley_rows_total{api=\"druid\"} 3\n", "volley_rows_total{api=\"task\"} 7\n",
                           "volley_statement_seconds_count{api=\"druid\"} 2\n", "volley_nodes_live 1\n"})
    CHECK_CONTAINS(metrics, line);
}

BOOST_AUTO_TEST_CASE(a_full_report_holds_the_counters_and_the_rows) {
  load_numbers(7);
  for (const auto& [filter, expected] : {std::pair{"n < 3", R"([[1,"]"],[2,"]"]])"}, {"n * n = 5", "[]"}}) {
    const std::string sql = fmt::format("SELECT n, ']' AS t FROM numbers WHERE {} ORDER BY 1", filter);
    const json answer =
        json::parse(send(query_request(sql, json::object{{"fullReport", true}}, "object")).body);
    const json& payload = answer.elements().at(0).at("fullReport").at("multiStageQuery").at("payload");
    BOOST_TEST(payload.at("status").at("status").text() == "SUCCESS");
    BOOST_TEST(payload.at("counters").at("0").at("0").at("input0").at("rows").is_array());
    BOOST_TEST(payload.at("results").at("sqlTypeNames").elements().at(0).text() == "BIGINT");
    BOOST_TEST(payload.at("results").at("results").to_string() == expected);
  }
}

BOOST_AUTO_TEST_CASE(a_repeated_query_comes_from_the_cache_in_its_own_format) {
  load_numbers(7);
  constexpr std::string_view sql = "SELECT n FROM numbers WHERE n < 3 ORDER BY 1";
  for (int round = 0; round < 2; ++round) {
    BOOST_TEST(rows(sql) == "[[1],[2]]");
    BOOST_TEST(send(query_request(sql, {}, "csv")).body == "1\n2\n\n");
  }
  CHECK_CONTAINS(send({.method = "GET", .target = "/metrics"}).body, "volley_result_cache_hits_total 2\n");
  append("numbers", R"({"n":0})");
  BOOST_TEST(rows(sql) == "[[0],[1],[2]]");
}

BOOST_AUTO_TEST_CASE(sigterm_lets_a_result_finish_and_refuses_new_work) {
  load_numbers(2000);
  client_connection slow{url()};
  slow.send(query_request("SELECT a.n, b.n FROM numbers a, numbers b", {}, "csv"));
  BOOST_TEST(slow.read_head().status == 200);
  child().send_signal(SIGTERM);
  wait_until("the node is not ready",
             [&] { return send({.method = "GET", .target = "/druid/broker/v1/readiness"}).status == 503; });
  BOOST_TEST(send(query_request("SELECT 1")).status == 503);
  BOOST_TEST(count_lines(slow) == 4'000'001);
  slow.close();
  BOOST_TEST(child().wait().exit_code == 0);
}

BOOST_AUTO_TEST_CASE(draining_has_a_limit) {
  test_server server{{"--config", files.write("quick.properties", "volley.drainLimit = PT0.1S")}};
  server.load_numbers(1000);
  client_connection connection{server.url()};
  connection.send(query_request(endless_query));
  wait_until("the query runs", [&] { return server.live_queries() == 1; });
  server.child().send_signal(SIGTERM);
  BOOST_TEST(server.child().wait().exit_code == 0);
  BOOST_CHECK_THROW(connection.read_response(), std::exception);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
