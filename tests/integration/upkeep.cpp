#include "runtime/base/error.hpp"
#include "tests/integration/support/test_cluster.hpp"

#include <boost/test/unit_test.hpp>

#include <filesystem>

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

BOOST_FIXTURE_TEST_CASE(a_kill_task_gives_up_unused_segments, three_days) {
  call("DELETE", table_path);
  BOOST_TEST(call("POST", "/druid/indexer/v1/task",
                  R"({"type":"kill","id":"k","dataSource":"t","interval":"1970/P2D"})") == R"({"task":"k"})");
  BOOST_TEST(rows("SELECT type, status FROM sys.tasks WHERE task_id = 'k'") == R"([["kill","SUCCESS"]])");
  call("POST", table_path);
  BOOST_TEST(days() == "[[2]]");
}

BOOST_FIXTURE_TEST_CASE(a_merge_changes_no_value, test_server) {
  const json spec = json::parse(R"({"type": "index_parallel", "spec": {
    "ioConfig": {"appendToExisting": true, "inputFormat": {"type": "json"}, "inputSource": {"type": "inline",
      "data": "{\"timestamp\":1,\"tags\":[\"z\",\"a\",\"z\"],\"f\":0.1,\"j\":{\"k\":[1]},\"who\":\"x\"}"}},
    "dataSchema": {"dataSource": "t", "dimensionsSpec": {"dimensions": [{"name": "tags", "multiValueHandling": "ARRAY"},
                                                  {"name": "f", "type": "float"}, {"name": "j", "type": "json"}]},
      "metricsSpec": [{"type": "thetaSketch", "name": "people", "fieldName": "who"},
                      {"type": "stringLast", "name": "newest", "fieldName": "who"}]}}})");
  std::string first_row;
  for (int load = 0; load < 8; ++load) {
    await_task("/druid/indexer/v1/task/" +
               json::parse(send(post_of("/druid/indexer/v1/task", spec)).body).at("task").text());
    if (load == 0)
      first_row = rows("SELECT * FROM t");
  }
  wait_until("they are merged", [&] { return rows("SELECT COUNT(*) < 8 FROM sys.segments") == "[[true]]"; });
  CHECK_CONTAINS(first_row, R"([\"z\",\"a\",\"z\"])");
  for (int row = 0; row < 8; ++row)
    BOOST_TEST(rows(fmt::format("SELECT * FROM t LIMIT 1 OFFSET {}", row)) == first_row);
}

BOOST_FIXTURE_TEST_CASE(realtime_rows_take_sketches_arrays_and_json_and_are_published, test_server) {
  append("t", "{\"who\":\"a\",\"xs\":[1,2],\"doc\":{\"k\":5}}\n{\"who\":\"b\",\"xs\":[3],\"doc\":{\"k\":6}}"
              "\n{\"\":1}\n{\"EXPR$0\":1}");
  const std::string sql = "SELECT APPROX_COUNT_DISTINCT_DS_THETA(who), SUM(ARRAY_LENGTH(xs)), "
                          "SUM(JSON_VALUE(doc, '$.k' RETURNING BIGINT)) FROM t";
  BOOST_TEST(rows(sql) == "[[2,3,11]]");
  BOOST_TEST(rows("SELECT COUNT(*) FROM t_rejected") == "[[2]]");
  wait_until("they are published",
             [&] { return rows(sql, json::object{{"includeSegmentSource", "NONE"}}) == "[[2,3,11]]"; });
}

BOOST_FIXTURE_TEST_CASE(no_table_name_becomes_a_path, test_server) {
  for (const std::string name : {"..", "../x", "/x", "a\nb"}) {
    const json body =
        json::object{{"query", fmt::format("INSERT INTO \"{}\" SELECT 1 AS n PARTITIONED BY ALL", name)}};
    CHECK_CONTAINS(send(post_of("/druid/v2/sql/task", body)).body, "cannot be the name of a table");
  }
  for (const std::string& name : {std::string{"..%2Fx"}, std::string{"a%00"}, std::string(247, 'x')})
    BOOST_CHECK_THROW(append(name, "{}"), query_error);
  append("unusual%5C..%5C%20name", "{}");
  BOOST_TEST(get("/druid/v2/datasources").to_string() == R"(["unusual\\..\\ name"])");
  std::error_code erased;
  for (const auto& entry : std::filesystem::recursive_directory_iterator{data.path(), erased})
    BOOST_TEST(!contains(entry.path().string(), "unusual"));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
