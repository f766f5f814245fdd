#include "tests/integration/support/test_server.hpp"

#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

#include <csignal>
#include <unistd.h>

namespace volley {
namespace {

std::string insert_from(const std::string& path, std::string_view columns) {
  return fmt::format("INSERT INTO t SELECT * FROM {} PARTITIONED BY ALL", csv_table(path, columns));
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(ingestion, test_server)

BOOST_AUTO_TEST_CASE(a_task_reports_its_work_and_its_rows_outlive_a_crash) {
  const std::string sql = insert_from(files.write("a.csv", "n\n1\n2\n"), "n BIGINT");
  const std::string task = start_task(sql);
  const json status = await_task(task);
  BOOST_TEST(status.at("statusCode").text() == "SUCCESS");
  BOOST_TEST(status.at("dataSource").text() == "t");
  BOOST_TEST(status.at("rowsWritten").integer() == 2);
  BOOST_TEST(get(task).at("payload").at("sqlQuery").text() == sql);
  const json report = get(task + "/reports");
  BOOST_TEST(!report.at("multiStageQuery").at("payload").at("stages").elements().empty());
  BOOST_TEST(rows("SELECT SUM(n) FROM t") == "[[3]]");

  child().send_signal(SIGKILL);
  child().wait();
  start();
  BOOST_TEST(rows("SELECT SUM(n) FROM t") == "[[3]]");
  BOOST_TEST(get(task + "/reports").to_string() == report.to_string());
  BOOST_TEST(get("/druid/indexer/v1/completeTasks").elements().size() == 1);
  BOOST_TEST(get("/druid/indexer/v1/tasks?datasource=other").elements().empty());
}

BOOST_AUTO_TEST_CASE(a_spec_keeps_its_id_and_shows_its_defaults_but_no_secret) {
  const json spec =
      json::parse(R"({"type": "index_parallel", "id": "mine", "context": {"password": "sword\"fish"},
    "spec": {"ioConfig": {"inputSource": {"type": "inline", "data": "1,a|b"},
                          "inputFormat": {"type": "csv", "columns": ["timestamp", "tags"], "listDelimiter": "|"}},
             "dataSchema": {"dataSource": "t", "dimensionsSpec": {"dimensions": ["tags"]}}}})");
  const std::string task = "/druid/indexer/v1/task/mine";
  BOOST_TEST(send(post_of("/druid/indexer/v1/task", spec)).body == R"({"task":"mine"})");
  BOOST_TEST(send(post_of("/druid/indexer/v1/task", spec)).status == 409);
  BOOST_TEST(await_task(task).at("status").text() == "SUCCESS");
  CHECK_CONTAINS(
      get(task).to_string(),
      R"({"type":"string","name":"tags","multiValueHandling":"SORTED_ARRAY","createBitmapIndex":true})");
  CHECK_CONTAINS(send({.method = "GET", .target = task + "/log"}).body, "SUCCESS after reading [1] rows");
  for (const std::string& shown : {get(task).to_string(), rows("SELECT info FROM sys.queries")}) {
    CHECK_CONTAINS(shown, "[hidden]");
    BOOST_TEST(!contains(shown, "fish"));
  }
}

BOOST_AUTO_TEST_CASE(a_bad_row_names_its_place_and_leaves_the_table_as_it_was) {
  ingest(insert_from(files.write("good.csv", "n\n1\n"), "n BIGINT"));
  const json status = await_task(
      start_task(insert_from(files.write("bad.csv", "n\n" + number_lines(50'000) + "oops\n"), "n BIGINT")));
  BOOST_TEST(status.at("status").text() == "FAILED");
  for (const char* part : {"bad.csv", "50002", "[n]", "oops"})
    CHECK_CONTAINS(status.at("errorMsg").text(), part);
  BOOST_TEST(rows("SELECT COUNT(*) FROM t") == "[[1]]");
}

BOOST_AUTO_TEST_CASE(a_bad_statement_starts_no_task) {
  const json body = json::object{{"query", "INSERT INTO t SELECT * FROM missing PARTITIONED BY ALL"}};
  BOOST_TEST(send(post_of("/druid/v2/sql/task", body)).status == 400);
  BOOST_TEST(send(query_request("INSERT INTO t SELECT 1 AS n PARTITIONED BY ALL")).status == 400);
  BOOST_TEST(get("/druid/indexer/v1/tasks").elements().empty());
  BOOST_TEST(send({.method = "GET", .target = "/druid/indexer/v1/task/none/status"}).status == 404);
}

BOOST_AUTO_TEST_CASE(a_task_that_is_shut_down_publishes_nothing) {
  load_numbers(1000);
  const std::string task =
      start_task(fmt::format("REPLACE INTO numbers OVERWRITE ALL {} PARTITIONED BY ALL", endless_query));
  BOOST_TEST(get("/druid/indexer/v1/runningTasks").elements().size() == 1);
  BOOST_TEST(send({.method = "POST", .target = task + "/shutdown"}).status == 200);
  BOOST_TEST(await_task(task).at("status").text() == "FAILED");
  BOOST_TEST(rows("SELECT COUNT(*) FROM numbers") == "[[1000]]");
}

BOOST_AUTO_TEST_CASE(quoted_line_breaks_survive_the_split_of_a_large_file) {
  constexpr int count = 600'000;
  std::string content = "id,note\n";
  for (int id = 1; id <= count; ++id)
    content += std::to_string(id) + ",\"top shelf\n7,left side\"\n";
  ingest(insert_from(files.write("notes.csv", content), "id BIGINT, note VARCHAR"),
         json::object{{"targetPartitionsPerWorker", 5}});
  BOOST_TEST(rows("SELECT LENGTH(note), COUNT(*), COUNT(DISTINCT id) FROM t GROUP BY 1") ==
             "[[21,600000,600000]]");
}

BOOST_AUTO_TEST_CASE(files_are_read_only_under_a_read_root) {
  const scratch_folder outside;
  const std::string secret = outside.write("secret.csv", "n\n31337\n");
  BOOST_TEST(symlink(secret.c_str(), files.path_of("link.csv").c_str()) == 0);
  for (const std::string& path :
       {secret, files.path_of("link.csv"), files.path_of("../../../../../.." + secret)}) {
    for (const std::string& table : {csv_table(path, "n BIGINT"), "'" + path + "'"}) {
      const http_response response = send(query_request("SELECT * FROM " + table));
      BOOST_TEST(response.status / 100 == 4, response.body);
      CHECK_CONTAINS(response.body, "--read-root");
    }
  }
  BOOST_TEST(rows("SELECT * FROM " + csv_table(files.write("open.csv", "n\n1\n"), "n BIGINT")) == "[[1]]");
}

BOOST_AUTO_TEST_CASE(a_load_beside_the_server_is_seen_at_once) {
  const std::string path = files.write("n.csv", "n\n" + number_lines(100));
  for (const char* expected : {"[[100]]", "[[200]]"}) {
    const outcome loaded = run_volley({"load", path, "--table", "t", "--data-dir", data.path()});
    BOOST_TEST(loaded.exit_code == 0, loaded.errors);
    BOOST_TEST(rows("SELECT COUNT(*) FROM t") == expected);
  }
}

BOOST_AUTO_TEST_CASE(a_remote_load_sends_a_file_that_the_server_cannot_read) {
  const scratch_folder outside;
  const std::string path = outside.write("it's here.csv", "n\n" + number_lines(400'000));
  const outcome loaded = run_volley({"load", path, "--table", "t", "--url", url()});
  BOOST_TEST(loaded.exit_code == 0, loaded.errors);
  CHECK_CONTAINS(loaded.output, "400,000 rows");
  BOOST_TEST(rows("SELECT SUM(n) FROM t") == "[[80000200000]]");
  BOOST_TEST(rmdir(data.path_of("uploads").c_str()) == 0); // Only an empty folder can be removed.
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
