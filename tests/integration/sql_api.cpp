#include "tests/integration/support/test_server.hpp"

#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

#include <csignal>

namespace volley {
namespace {

constexpr std::string_view two_rows = "SELECT CAST(a AS BIGINT) AS a, CAST(b AS VARCHAR) AS b FROM (VALUES "
                                      "(1, 'x'), (2, NULL)) AS t (a, b) ORDER BY a";

json error_in(const http_response& response, unsigned status) {
  BOOST_TEST(response.status == status, response.body);
  return json::parse(response.body);
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(sql_api, test_server)

BOOST_AUTO_TEST_CASE(each_format_is_exact_to_the_byte) {
  const std::string no_rows = fmt::format("SELECT * FROM ({}) WHERE a > 2", two_rows);
  for (const auto& [format, full, empty] : {
           std::array{"object", "[{\"a\":1,\"b\":\"x\"},{\"a\":2,\"b\":null}]\n", "[]\n"},
           std::array{"array", "[[1,\"x\"],[2,null]]\n", "[]\n"},
           std::array{"objectLines", "{\"a\":1,\"b\":\"x\"}\n{\"a\":2,\"b\":null}\n\n", "\n\n"},
           std::array{"ARRAYLINES", "[1,\"x\"]\n[2,null]\n\n", "\n\n"},
           std::array{"csv", "1,x\n2,\n\n", "\n"},
       }) {
    BOOST_TEST(send(query_request(two_rows, {}, format)).body == full);
    BOOST_TEST(send(query_request(no_rows, {}, format)).body == empty);
  }
}

BOOST_AUTO_TEST_CASE(header_rows_come_even_without_data) {
  json body = json::object{{"query", fmt::format("SELECT * FROM ({}) LIMIT 0", two_rows)},
                           {"resultFormat", "array"},
                           {"header", true},
                           {"typesHeader", true},
                           {"sqlTypesHeader", true},
                           {"context", json::object{{"sqlQueryId", "mine"}}}};
  const http_response response = send(post_of("/druid/v2/sql/", body));
  BOOST_TEST(response.body == "[[\"a\",\"b\"],[\"LONG\",\"STRING\"],[\"BIGINT\",\"VARCHAR\"]]\n");
  BOOST_TEST(header_value(response.headers, "X-Druid-SQL-Header-Included") == "yes");
  BOOST_TEST(header_value(response.headers, "X-Druid-SQL-Query-Id") == "mine");
  BOOST_TEST(header_value(response.headers, "X-Druid-Query-Id") == "mine");
  BOOST_TEST(send(post_of("/druid/v2/sql", body.set("header", false))).status == 400);
}

BOOST_AUTO_TEST_CASE(parameters_are_values_and_never_sql) {
  const auto typed = [](const char* type, const json& content) {
    return json{json::object{{"type", type}, {"value", content}}};
  };
  const json body = json::object{
      {"query", "SELECT ?, ? + 1, ?, 5 > ?"},
      {"resultFormat", "array"},
      {"parameters", json::array{typed("VARCHAR", "it's; --"), typed("BIGINT", 41),
                                 typed("TIMESTAMP", "2000-01-02 03:04:05"), typed("VARCHAR", "4")}}};
  BOOST_TEST(send(post_of("/druid/v2/sql", body)).body ==
             "[[\"it's; --\",42,\"2000-01-02T03:04:05.000Z\",true]]\n");
  BOOST_TEST(send(query_request("SELECT ?")).status == 400);
}

BOOST_AUTO_TEST_CASE(the_content_type_says_how_to_read_the_body) {
  const auto post = [&](const char* type, const char* body) {
    return send(
        {.method = "POST", .target = "/druid/v2/sql", .headers = {{"Content-Type", type}}, .body = body});
  };
  BOOST_TEST(post("text/plain", "SELECT 1 + 1 AS x").body == "[{\"x\":2}]\n");
  BOOST_TEST(post("application/x-www-form-urlencoded", "SELECT+1%2B1+AS+x").body == "[{\"x\":2}]\n");
  BOOST_TEST(post("application/json; charset=UTF-8", R"({"query":"SELECT 2 AS x","other":1})").body ==
             "[{\"x\":2}]\n");
  BOOST_TEST(post("application/xml", "<a/>").status == 415);
  for (const char* body :
       {"", "{", "[]", R"({"query":1})", R"({"query":"SELECT 1","resultFormat":"xml"})",
        R"({"query":"SELECT 1","context":[]})", R"({"query":"SELECT 1","parameters":[1]})"})
    BOOST_TEST(error_in(post("application/json", body), 400).at("error").is_text());
}

BOOST_AUTO_TEST_CASE(bad_sql_gets_its_place_and_a_hint) {
  const json error = error_in(send(query_request("SELECT\n  amuont FROM (VALUES (1)) AS t (amount)")), 400);
  BOOST_TEST(error.at("error").text() == "druidException");
  BOOST_TEST(error.at("category").text() == "INVALID_INPUT");
  BOOST_TEST(error.at("context").at("line").text() == "2");
  BOOST_TEST(error.at("context").at("column").text() == "3");
  CHECK_CONTAINS(error.at("errorMessage").text(), "[amount]");
}

BOOST_AUTO_TEST_CASE(both_engine_names_are_served) {
  BOOST_TEST(get("/druid/v2/sql/engines").to_string() ==
             R"({"engines":[{"name":"native"},{"name":"msq-dart"}]})");
  BOOST_TEST(rows("SET \"engine\"='msq-dart';\nSELECT 1") == "[[1]]");
  BOOST_TEST(rows("SELECT 1", json::object{{"engine", "msq-dart"}}) == "[[1]]");
  CHECK_CONTAINS(
      error_in(send(query_request("SELECT 1", json::object{{"engine", "steam"}})), 400).to_string(), "steam");
}

BOOST_AUTO_TEST_CASE(status_calls_answer) {
  BOOST_TEST(get("/status/health").boolean());
  CHECK_CONTAINS(get("/status").at("version").text(), "volley");
  load_numbers(3);
  BOOST_TEST(get("/druid/v2/datasources").to_string() == R"(["numbers"])");
  BOOST_TEST(send({.method = "GET", .target = "/nothing"}).status == 404);
  BOOST_TEST(send({.method = "GET", .target = "/druid/v2/sql"}).status == 405);
}

BOOST_AUTO_TEST_CASE(one_connection_serves_many_requests) {
  client_connection connection{url()};
  for (int number = 0; number < 50; ++number) {
    BOOST_TEST(connection.exchange(query_request(fmt::format("SELECT {}", number))).body ==
               fmt::format("[[{}]]\n", number));
    BOOST_TEST(connection.exchange(query_request("SELEKT")).status == 400);
  }
}

BOOST_AUTO_TEST_CASE(a_query_times_out) {
  load_numbers(1000);
  const json error = error_in(send(query_request(endless_query, json::object{{"timeout", 50}})), 504);
  BOOST_TEST(error.at("error").text() == "Query timeout");
  wait_until("the query is gone", [&] { return live_queries() == 0; });
}

BOOST_AUTO_TEST_CASE(a_query_is_listed_cancelled_and_reported) {
  load_numbers(1000);
  client_connection connection{url()};
  connection.send(query_request(endless_query, json::object{{"sqlQueryId", "a/b c"}}));
  wait_until("the query runs", [&] { return live_queries() == 1; });
  BOOST_TEST(get("/druid/v2/sql/queries").at("queries").elements()[0].at("sql").text() == endless_query);

  const http_request cancel{.method = "DELETE", .target = "/druid/v2/sql/a%2Fb%20c"};
  BOOST_TEST(send(cancel).status == 202);
  BOOST_TEST(error_in(connection.read_response(), 500).at("error").text() == "Query cancelled");
  wait_until("the query is gone", [&] { return live_queries() == 0; });
  BOOST_TEST(send(cancel).status == 404);
  BOOST_TEST(get("/druid/v2/sql/queries/a%2Fb%20c/reports").at("query").at("state").text() == "CANCELED");
}

BOOST_AUTO_TEST_CASE(a_closed_connection_ends_its_query) {
  load_numbers(1000);
  client_connection connection{url()};
  connection.send(query_request(endless_query));
  wait_until("the query runs", [&] { return live_queries() == 1; });
  connection.close();
  wait_until("the silent query is gone", [&] { return live_queries() == 0; });

  connection.send(query_request("SELECT * FROM numbers a, numbers b, numbers c, numbers d"));
  BOOST_TEST(connection.read_head().status == 200);
  connection.close();
  wait_until("the streaming query is gone", [&] { return live_queries() == 0; });
}

BOOST_AUTO_TEST_CASE(a_failure_after_the_first_rows_breaks_the_connection) {
  load_numbers(1000);
  client_connection connection{url()};
  connection.send(query_request("SELECT * FROM numbers a, numbers b, numbers c, numbers d",
                                json::object{{"sqlQueryId", "cut"}}, "csv"));
  BOOST_TEST(connection.read_head().status == 200);
  BOOST_TEST(send({.method = "DELETE", .target = "/druid/v2/sql/cut"}).status == 202);
  BOOST_CHECK_THROW(count_lines(connection), std::exception);
}

BOOST_AUTO_TEST_CASE(pages_of_other_sites_are_refused) {
  http_request request = query_request("SELECT 1");
  request.headers.push_back({"Origin", "https://elsewhere.example"});
  BOOST_TEST(send(request).status == 403);
  request.headers.back().value = url();
  BOOST_TEST(send(request).status == 200);
}

BOOST_AUTO_TEST_CASE(an_oversized_body_is_refused_before_it_is_sent) {
  client_connection connection{url()};
  connection.send({.method = "POST", .target = "/druid/v2/sql"}, uint64_t{17} << 20U);
  BOOST_TEST(connection.read_response().status == 413);
}

BOOST_AUTO_TEST_CASE(an_interrupt_stops_the_server_while_a_query_runs) {
  load_numbers(1000);
  client_connection connection{url()};
  connection.send(query_request(endless_query));
  wait_until("the query runs", [&] { return live_queries() == 1; });
  child().send_signal(SIGINT);
  BOOST_TEST(child().wait().exit_code == 0);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
