#include "tests/integration/support/test_server.hpp"

#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

#include <csignal>

namespace volley {
namespace {

const std::string statements_path = "/druid/v2/sql/statements";

struct statement_client : test_server {
  http_response submit(std::string_view sql, json context = json::object{}) const {
    context.set("executionMode", "ASYNC");
    return send(post_of(statements_path, json::object{{"query", sql}, {"context", context}}));
  }

  /// Gives the statement's path.
  std::string begin(std::string_view sql, const json& context = json::object{}) const {
    return statements_path + "/" + json::parse(submit(sql, context).body).at("queryId").text();
  }

  json await_end(const std::string& path) const {
    wait_until("the statement ends", [&] { return get(path).at("state").text() != "RUNNING"; });
    return get(path);
  }

  http_response call(std::string method, std::string target) const {
    return send({.method = std::move(method), .target = std::move(target)});
  }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(async_statements, statement_client)

BOOST_AUTO_TEST_CASE(a_result_outlives_a_crash_and_reads_in_every_format) {
  load_numbers(30'000);
  const std::string sql = "SELECT n, n / 4.0 AS r, NULLIF('é,\"' || MOD(n, 7), 'é,\"3') AS s, n > 2 AS b, "
                          "ARRAY[n, NULL] AS a, JSON_OBJECT('k': n) AS j FROM numbers ORDER BY n DESC";
  const std::string path = begin(sql, json::object{{"rowsPerPage", 7000}});
  const json status = await_end(path);
  BOOST_TEST(status.at("schema").elements().at(0).to_string() ==
             R"({"name":"n","type":"BIGINT","nativeType":"LONG"})");
  BOOST_TEST(status.at("result").at("numTotalRows").integer() == 30'000);
  BOOST_TEST(status.at("result").at("sampleRecords").elements().size() == 100);
  BOOST_TEST(status.at("result").at("pages").elements().at(4).at("numRows").integer() == 2000);
  BOOST_TEST(!get(path + "?detail=true").at("stages").elements().empty());

  child().send_signal(SIGKILL);
  child().wait();
  start();
  for (const std::string format : {"object", "array", "objectLines", "arrayLines", "csv"})
    BOOST_TEST((call("GET", path + "/results?resultFormat=" + format).body ==
                send(query_request(sql, {}, format)).body),
               format);
  BOOST_TEST((call("GET", path + "/results?resultFormat=array&page=2").body ==
              rows(sql + " LIMIT 7000 OFFSET 14000") + "\n"));
  CHECK_CONTAINS(call("GET", path + "/results?page=5").body, "from 0 to 4");
  BOOST_TEST(header_value(call("GET", path + "/results?page=4&filename=a.json").headers,
                          "Content-Disposition") == R"(attachment; filename="a.json")");
  BOOST_TEST(call("GET", path + "/results?filename=a%0Ab").status == 400);
  BOOST_TEST(call("DELETE", path).status == 200);
}

BOOST_AUTO_TEST_CASE(pages_grow_rather_than_become_too_many) {
  load_numbers(10'001);
  const std::string path = begin("SELECT n FROM numbers ORDER BY n", json::object{{"rowsPerPage", 1}});
  BOOST_TEST(await_end(path).at("result").at("pages").elements().size() == 5001);
  BOOST_TEST(call("GET", path + "/results?resultFormat=array&page=1").body == "[[3],[4]]\n");
}

BOOST_AUTO_TEST_CASE(times_are_numbers_and_a_result_may_be_empty) {
  const std::string ingestion =
      begin("INSERT INTO t SELECT MILLIS_TO_TIMESTAMP(5) AS __time PARTITIONED BY DAY");
  BOOST_TEST(await_end(ingestion).at("result").to_string() == R"({"numTotalRows":1,"dataSource":"t"})");
  BOOST_TEST(call("GET", ingestion + "/results").body.empty());
  for (const auto& [sql, wanted] :
       {std::pair{"SELECT * FROM t", "[{\"__time\":5}]\n"},
        std::pair{"SELECT * FROM t WHERE __time < TIMESTAMP '1960-01-01'", "[]\n"}}) {
    const std::string path = begin(sql);
    await_end(path);
    BOOST_TEST(call("GET", path + "/results").body == wanted);
  }
}

BOOST_AUTO_TEST_CASE(a_statement_that_fails_or_is_cancelled_has_no_result) {
  load_numbers(1000);
  BOOST_TEST(submit("SELECT nothing").status == 400);
  CHECK_CONTAINS(send(post_of(statements_path, json::object{{"query", "SELECT 1"}})).body, "[executionMode]");
  BOOST_TEST(call("GET", statements_path + "/none").status == 404);
  CHECK_CONTAINS(await_end(begin("SELECT 1 / (n - 500) FROM numbers")).at("errorDetails").to_string(),
                 "zero");

  const std::string path = begin(endless_query);
  BOOST_TEST(call("GET", path + "/results").status == 400);
  BOOST_TEST(call("DELETE", path).status == 202);
  BOOST_TEST(await_end(path).at("state").text() == "FAILED");
  BOOST_TEST(call("GET", path + "/results").status == 404);
}

BOOST_AUTO_TEST_CASE(a_query_that_is_posted_as_a_task_has_its_rows_in_its_report) {
  const std::string task = start_task("SELECT 1 + 1 AS two");
  BOOST_TEST(await_task(task).at("dataSource").text() == "__query_select");
  BOOST_TEST(
      get(task + "/reports").at("multiStageQuery").at("payload").at("results").at("results").to_string() ==
      "[[2]]");
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
