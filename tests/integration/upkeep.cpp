#include "runtime/base/error.hpp"
#include "tests/integration/support/test_cluster.hpp"

#include <boost/test/unit_test.hpp>

#include <csignal>
#include <future>
#include <random>
#include <thread>

namespace volley {
namespace {

const std::string table_path = "/druid/coordinator/v1/datasources/t";

struct three_days : test_server {
  three_days() {
    ingest("INSERT INTO t SELECT MILLIS_TO_TIMESTAMP(d * 86400000) AS __time, d FROM (VALUES 0, 1, 2) v(d) "
           "PARTITIONED BY DAY");
  }

  std::string days() const { return rows("SELECT d FROM t ORDER BY 1"); }
  std::string call(std::string method, std::string target, std::string body = {}) const {
    return send({.method = std::move(method), .target = std::move(target), .body = std::move(body)}).body;
  }
};

std::string ten_rows(int64_t batch) {
  std::string lines;
  for (int row = 0; row < 10; ++row)
    lines += fmt::format("{{\"id\":{}}}\n", (batch * 10) + row);
  return lines;
}

/// Repeats a step until the server is gone.
std::future<void> repeat(std::function<void()> step) {
  return std::async(std::launch::async, [step = std::move(step)] {
    try {
      while (true)
        step();
    } catch (const query_error& error) {
      if (error.category() != error_category::service_unavailable)
        throw;
    }
  });
}

} // namespace

BOOST_AUTO_TEST_SUITE(upkeep)

BOOST_FIXTURE_TEST_CASE(an_append_answers_with_what_became_of_its_rows, test_server) {
  const std::string lines = "{\"at\":\"2020-01-02T03:04:05Z\",\"n\":1}\n{\"n\":2}\nnonsense";
  const auto post = [&](const std::string& table) {
    return send({.method = "POST",
                 .target = "/volley/v1/tables/" + table + "/rows?timeColumn=at",
                 .headers = {{"Idempotency-Key", "first"}},
                 .body = lines});
  };
  CHECK_CONTAINS(post("t").body,
                 R"({"addedRows":1,"rejectedRows":2,"duplicate":false,"rejectedTable":"t_rejected"})");
  CHECK_CONTAINS(post("t").body, R"("duplicate":true)");
  BOOST_TEST(rows("SELECT * FROM t") == R"([["2020-01-02T03:04:05.000Z",1]])");
  BOOST_TEST(rows("SELECT message FROM t_rejected ORDER BY 1") == R"([["nonsense"],["{\"n\":2}"]])");
  BOOST_TEST(post("a%2Fb").status == 400);
}

BOOST_FIXTURE_TEST_CASE(segments_are_hidden_restored_and_killed, three_days) {
  const json::array ids = get(table_path + "/segments").elements();
  BOOST_TEST(get(table_path + "/intervals").elements().at(0).text() ==
             "1970-01-03T00:00:00.000Z/1970-01-04T00:00:00.000Z");
  CHECK_CONTAINS(call("POST", table_path + "/markUnused", R"({"interval":"1970-01-01/1970-01-02T12:00"})"),
                 R"("numChangedSegments":1)");
  CHECK_CONTAINS(call("DELETE", table_path + "/segments/" + ids.at(2).text()),
                 R"("segmentStateChanged":true)");
  BOOST_TEST(days() == "[[1]]");
  BOOST_TEST(get("/druid/coordinator/v1/metadata/datasources/t/unusedSegments").elements().size() == 2);
  CHECK_CONTAINS(call("DELETE", table_path + "/intervals/1970-01-02_1971"), R"("numChangedSegments":1)");
  CHECK_CONTAINS(call("POST", table_path), R"("numChangedSegments":1)");
  BOOST_TEST(days() == "[[0],[1]]");
  CHECK_CONTAINS(call("POST", table_path + "/markUnused", "{}"), "either [interval] or [segmentIds]");
  CHECK_CONTAINS(call("DELETE", table_path + "x"), "There is no table [tx]");
}

BOOST_FIXTURE_TEST_CASE(retention_rules_hide_old_segments, three_days) {
  const std::string rules =
      R"([{"type":"loadByInterval","interval":"1970-01-03/P1Y"},{"type":"dropForever"}])";
  call("POST", "/druid/coordinator/v1/rules/t", rules);
  BOOST_TEST(get("/druid/coordinator/v1/rules/t").to_string() == rules);
  wait_until("they are hidden", [&] { return days() == "[[2]]"; });
}

BOOST_FIXTURE_TEST_CASE(a_running_server_is_backed_up_and_restored, three_days) {
  const scratch_folder folder;
  const std::string backup = folder.path_of("backup");
  const std::string restored = folder.path_of("restored");
  append("t", R"({"d":3})");
  CHECK_CONTAINS(run_volley({"backup", backup, "--data-dir", data.path()}).errors, "4 segments");
  BOOST_TEST(run_volley({"restore", backup, "--data-dir", restored}).exit_code == 0);
  CHECK_CONTAINS(
      run_volley({"sql", "--data-dir", restored, "--format", "csv", "SELECT SUM(d) s FROM t"}).output,
      "s\n6\n");
  CHECK_CONTAINS(run_volley({"restore", backup, "--data-dir", restored}).errors, "already holds tables");
  CHECK_CONTAINS(run_volley({"restore", folder.path_of("none"), "--data-dir", restored}).errors,
                 "no catalog");
}

BOOST_FIXTURE_TEST_CASE(a_kill_at_any_moment_loses_and_doubles_nothing, test_server) {
  load_numbers(500);
  int64_t batches = 0;
  int64_t turn = 0;
  const auto append_batch = [&] {
    append("stream", ten_rows(batches), std::to_string(batches));
    ++batches;
  };
  const auto replace = [&] {
    ingest(
        fmt::format("REPLACE INTO whole OVERWRITE ALL SELECT n, {} AS turn FROM numbers PARTITIONED BY ALL",
                    turn + 1),
        json::object{{"rowsPerSegment", 100}});
    ++turn;
  };
  replace();
  for (int round = 0; round < fault_rounds(); ++round) {
    BOOST_TEST_INFO_SCOPE("round " << round);
    std::mt19937 random(round);
    std::array clients{repeat(append_batch), repeat(replace)};
    std::this_thread::sleep_for(std::chrono::microseconds{random() % 600'000});
    child().send_signal(SIGKILL);
    child().wait();
    for (std::future<void>& client : clients)
      client.get();

    start();
    append_batch(); // The one whose answer never came.
    BOOST_REQUIRE_EQUAL(rows("SELECT COUNT(*), COUNT(DISTINCT id) FROM stream"),
                        fmt::format("[[{0},{0}]]", 10 * batches));
    BOOST_REQUIRE_EQUAL(rows(fmt::format("SELECT turn >= {}, COUNT(*) FROM whole GROUP BY turn", turn)),
                        "[[true,500]]");
    BOOST_REQUIRE_EQUAL(rows("SELECT COUNT(*) FROM sys.tasks WHERE status = 'RUNNING'"), "[[0]]");
  }
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
