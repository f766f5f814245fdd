#include "runtime/base/error.hpp"
#include "tests/integration/support/test_server.hpp"

#include <boost/test/unit_test.hpp>

#include <future>
#include <list>

namespace volley {
namespace {

struct limited_server : private scratch_folder, test_server {
  explicit limited_server(std::string_view properties)
      : test_server{{"--memory", "160M", "--config", write("limits.properties", properties)}} {}
};

http_request health_check() {
  return {.method = "GET", .target = "/status/health"};
}

} // namespace

BOOST_AUTO_TEST_SUITE(request_limits)

BOOST_AUTO_TEST_CASE(a_connection_past_the_limit_is_told_why) {
  const limited_server server{"volley.maxConnections = 2"};
  client_connection first{server.url()};
  client_connection second{server.url()};
  BOOST_TEST(first.exchange(health_check()).status == 200);
  BOOST_TEST(second.exchange(health_check()).status == 200);
  const http_response refusal = server.send(health_check());
  BOOST_TEST(refusal.status == 503);
  CHECK_CONTAINS(refusal.body, "limit of 2 connections");
  first.close();
  second.close();
  wait_until("there is room again", [&] { return server.send(health_check()).status == 200; });
}

BOOST_AUTO_TEST_CASE(a_client_that_stops_sending_is_dropped) {
  const limited_server server{"druid.server.http.maxIdleTime = PT0.3S"};
  client_connection silent{server.url()};
  silent.send({.method = "POST", .target = "/druid/v2/sql"}, 100);
  BOOST_CHECK_THROW(silent.read_head(), query_error);
}

BOOST_AUTO_TEST_CASE(bodies_are_limited_one_by_one_and_together) {
  constexpr size_t limit = size_t{1} << 20U;
  const limited_server server{"volley.maxRequestSize = 1M\nvolley.maxUploadSize = 2M"};
  CHECK_CONTAINS(server.send(query_request(std::string(limit, ' '))).body, "limit of 1024 KiB");
  BOOST_TEST(
      server.send({.method = "PUT", .target = "/volley/v1/uploads/a", .body = std::string(2 * limit, 'a')})
          .status == 201);
  BOOST_TEST(
      server
          .send({.method = "PUT", .target = "/volley/v1/uploads/a", .body = std::string(2 * limit + 1, 'a')})
          .status == 413);

  const http_request padded{.method = "POST",
                            .target = "/druid/v2/sql",
                            .headers = {{"Content-Type", "text/plain"}},
                            .body = "SELECT 1" + std::string(limit - 9, ' ')};
  std::list<client_connection> unfinished;
  wait_until("a large body is refused", [&] {
    unfinished.emplace_back(server.url()).send(padded, 1);
    return server.send(padded).status == 429;
  });
  BOOST_TEST(unfinished.size() >= 8);
  BOOST_TEST(server.rows("SELECT 1") == "[[1]]");
  unfinished.clear();
  wait_until("there is room again", [&] { return server.send(padded).status == 200; });
}

BOOST_AUTO_TEST_CASE(a_large_request_counts_until_its_query_ends_but_holds_up_no_other) {
  const limited_server server{"volley.maxRequestSize = 5M"};
  server.load_numbers(1000);
  const std::string padding(size_t{4} << 20U, ' ');
  std::list<client_connection> running;
  for (size_t count = 1; count <= 2; ++count) {
    running.emplace_back(server.url()).send(query_request(std::string{endless_query} + padding));
    wait_until("the query has started", [&] { return server.live_queries() == count; });
  }
  const http_request third = query_request("SELECT 1" + padding);
  CHECK_CONTAINS(server.send(third).body, "limit of 10240 KiB");
  running.clear();
  wait_until("there is room again", [&] { return server.send(third).status == 200; });
}

BOOST_AUTO_TEST_CASE(large_requests_that_come_together_are_all_answered) {
  const limited_server server{""};
  std::string sql = "SELECT x FROM (VALUES (7), (-7)) AS t (x) WHERE x IN (0";
  for (int number = 1; number < 20'000; ++number)
    sql += fmt::format(",{}", number);
  std::vector<std::future<std::string>> answers(6);
  for (std::future<std::string>& answer : answers)
    answer = std::async(std::launch::async, [&] { return server.rows(sql + ")"); });
  for (std::future<std::string>& answer : answers)
    BOOST_TEST(answer.get() == "[[7]]");
}

BOOST_FIXTURE_TEST_CASE(json_with_too_many_values_is_refused, test_server) {
  const json context = json::object{{"unused", json::array(1'000'000, 0)}};
  CHECK_CONTAINS(send(query_request("SELECT 1", context)).body, "limit of 1000000 JSON values");
}

BOOST_FIXTURE_TEST_CASE(deep_json_and_long_headers_are_refused, test_server) {
  for (const char* path : {"/druid/v2/sql", "/query.json", "/druid/indexer/v1/task"}) {
    http_request request = post_of(path, {});
    request.body = std::string(100'000, '[') + std::string(100'000, ']');
    const http_response refusal = send(request);
    BOOST_TEST(refusal.status == 400);
    CHECK_CONTAINS(refusal.body, "500");
  }
  http_request request = health_check();
  request.headers = {{"Cookie", std::string(70'000, 'a')}};
  CHECK_CONTAINS(send(request).body, "limit of 64 KiB");
}

BOOST_FIXTURE_TEST_CASE(a_body_is_plain_utf8_with_or_without_a_mark, test_server) {
  http_request request = query_request("SELECT 'é'");
  request.body.insert(0, "\xEF\xBB\xBF");
  BOOST_TEST(send(request).body == "[[\"é\"]]\n");
  request.headers.push_back({"Content-Encoding", "gzip"});
  BOOST_TEST(send(request).status == 415);
  request.headers = {{"Content-Type", "text/plain"}};
  request.body = "-- caf\xE9\nSELECT 'caf\xE9'";
  CHECK_CONTAINS(send(request).body, "not UTF-8. (line [2], column [8])");
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
