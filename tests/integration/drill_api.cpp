#include "tests/integration/support/test_server.hpp"

#include <boost/test/unit_test.hpp>

#include <thread>

namespace volley {
namespace {

constexpr std::string_view staff_plan = R"({head: {type: "APACHE_DRILL_LOGICAL", version: 1},
  storage: {cp: {type: "classpath"}},
  query: [
    {@id: 1, op: "scan", storageengine: "cp", selection: {path: "/staff.json", type: "JSON"}},
    {@id: 2, op: "filter", input: 1, expr: "id > 2"},
    {@id: 3, op: "project", input: 2, projections: [{ref: "output.twice", expr: "id * 2"}]},
    {op: "store", input: 3}]})";

struct drill_server : test_server {
  explicit drill_server(arguments options = {}) : test_server{std::move(options)} {
    files.write("staff.json",
                R"({"id":1,"name":"<b>A&B</b>, \"x\"\ny"} {"id":2,"name":null} {"id":3,"name":"Cy"})");
  }

  static http_request request_for(std::string_view sql, json body = {}) {
    return post_of("/query.json", body.set("query", sql));
  }

  json answer(std::string_view sql, const json& fields = {}) const {
    const http_response response = send(request_for(sql, fields));
    BOOST_TEST(response.status == 200);
    return json::parse(response.body);
  }

  std::string page(std::string_view sql) const {
    return send({.method = "POST",
                 .target = "/query",
                 .body = "queryType=SQL&autoLimit=&query=" + percent_encoded(sql)})
        .body;
  }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(drill_api, drill_server)

BOOST_AUTO_TEST_CASE(the_fields_come_in_the_order_that_clients_parse) {
  const std::string body =
      send(request_for("SELECT id, name FROM cp.`staff.json` WHERE id > 1 ORDER BY id")).body;
  BOOST_TEST(body.starts_with("{\"queryId\":\""));
  BOOST_TEST(
      body.substr(body.find('\n')) ==
      "\n,\"columns\":[\"id\",\"name\"]\n,\"metadata\":[\"BIGINT\",\"VARCHAR\"]\n,\"attemptedAutoLimit\":0\n"
      ",\"rows\":[\n{\"id\":2,\"name\":null}\n,{\"id\":3,\"name\":\"Cy\"}\n]\n,\"queryState\":"
      "\"COMPLETED\"\n}\n");
}

BOOST_AUTO_TEST_CASE(the_smaller_row_limit_applies) {
  const json limited = answer("SELECT id FROM `staff.json`",
                              json::object{{"defaultSchema", "cp"},
                                           {"autoLimit", 2},
                                           {"options", json::object{{"exec.query.max_rows", "1"}}}});
  BOOST_TEST(limited.at("attemptedAutoLimit").integer() == 1);
  BOOST_TEST(limited.at("rows").elements().size() == 1);
}

BOOST_AUTO_TEST_CASE(a_malformed_request_gets_400_and_a_bad_query_200) {
  for (const char* body :
       {"", "[]", "{}", R"({"query":"SELECT 1","queryType":"PHYSICAL"})",
        R"({"query":"SELECT 1","options":[]})", R"({"query":"SELECT 1","userName":"root"})"}) {
    const http_response response = send({.method = "POST", .target = "/query.json", .body = body});
    BOOST_TEST(response.status == 400);
    BOOST_TEST(json::parse(response.body).at("errorMessage").is_text());
  }
  const json failed = answer("SELECT * FROM cp.`none.json`");
  BOOST_TEST(failed.at("queryState").text() == "FAILED");
  CHECK_CONTAINS(failed.at("errorMessage").text(), "none.json");
}

BOOST_AUTO_TEST_CASE(a_late_failure_still_gives_whole_json_and_its_reason) {
  files.write("p.csv", number_lines(200'000) + "oops\n");
  const json failed = answer("SELECT CAST(columns[0] AS INT) FROM cp.`p.csv`");
  BOOST_TEST(failed.at("queryState").text() == "FAILED");
  CHECK_CONTAINS(failed.at("errorMessage").text(), "oops");
  CHECK_CONTAINS(page("SELECT CAST(columns[0] AS INT) FROM cp.`p.csv`"), "oops");
}

BOOST_AUTO_TEST_CASE(a_large_result_waits_for_its_client_in_little_memory) {
  drill_server small{{"--memory", "256M"}};
  small.files.write("n.csv", number_lines(2000));
  const http_request pairs =
      request_for("SELECT a.columns[0] AS x, b.columns[0] AS y FROM cp.`n.csv` a CROSS JOIN cp.`n.csv` b");
  client_connection connection{small.url()};
  connection.send(pairs);
  BOOST_TEST(connection.read_head().status == 200);
  std::this_thread::sleep_for(std::chrono::seconds{1});
  BOOST_TEST(small.rows("SELECT 1") == "[[1]]");
  BOOST_TEST(count_lines(connection) == 4'000'008);
  BOOST_TEST(small.child().status_bytes("VmHWM") < (uint64_t{256} << 20U) + sanitizer_bytes);

  connection.send(pairs);
  connection.read_head();
  connection.close();
  wait_until("the query is gone", [&] { return small.live_queries() == 0; });
}

BOOST_AUTO_TEST_CASE(the_form_keeps_text_as_text) {
  CHECK_CONTAINS(page("SELECT id AS `<i>`, name FROM cp.`staff.json` ORDER BY id;"),
                 "<tr><th>&lt;i&gt;<th>name\n<tr><td>1<td>&lt;b&gt;A&amp;B&lt;/b&gt;, "
                 "\"x\"\ny\n<tr><td>2<td>\n<tr><td>3<td>Cy\n</table>");
  CHECK_CONTAINS(page("SELECT * FROM cp.`<script>`"), "&lt;script&gt;");
}

BOOST_AUTO_TEST_CASE(a_query_has_a_profile_and_can_be_cancelled) {
  load_numbers(1000);
  client_connection connection{url()};
  connection.send(request_for(endless_query));
  wait_until("the query runs", [&] { return live_queries() == 1; });
  const json listed = get("/profiles/running.json").at("runningQueries").elements().at(0);
  http_request cancel{.method = "GET",
                      .target = "/profiles/cancel/" + listed.at("queryId").text(),
                      .headers = {{"Sec-Fetch-Site", "cross-site"}}};
  BOOST_TEST(send(cancel).status == 403);
  cancel.headers.clear();
  BOOST_TEST(send(cancel).status == 200);
  BOOST_TEST(json::parse(connection.read_response().body).at("queryState").text() == "CANCELED");
  wait_until("the profile says so", [&] { return get(listed.at("link").text()).at("state").integer() == 3; });
  BOOST_TEST(get("/profiles.json?max=1").at("finishedQueries").elements().size() == 1);
  BOOST_TEST(send({.method = "GET", .target = "/profiles/none.json"}).status == 404);
}

BOOST_AUTO_TEST_CASE(status_calls_answer) {
  BOOST_TEST(get("/status.json").at("status").text() == "Running!");
  BOOST_TEST(get("/cluster.json").at("drillbits").elements().at(0).at("state").text() == "ONLINE");
  BOOST_TEST(get("/storage.json").elements().size() == 2);
  BOOST_TEST(get("/storage/dfs.json").at("config").at("type").text() == "file");
}

BOOST_AUTO_TEST_CASE(a_logical_plan_runs_over_http_and_as_a_command) {
  BOOST_TEST(answer(staff_plan, json::object{{"queryType", "logical"}}).at("rows").to_string() ==
             R"([{"twice":6}])");
  const std::string path = files.write("plan.json", staff_plan);
  for (arguments words :
       {arguments{"--read-root", files.path(), "--data-dir", data.path()}, arguments{"--url", url()}}) {
    words.insert(words.begin(), {"plan", path, "--format", "csv"});
    const outcome printed = run_volley(words);
    BOOST_TEST(printed.output == "twice\n6\n", printed.errors);
  }
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
