#include "tests/integration/support/test_server.hpp"

#include <boost/test/unit_test.hpp>

namespace volley {
namespace {

/// Sends what Avatica's JDBC driver would, on one connection.
struct jdbc_client : test_server {
  jdbc_client() {
    call("openConnection", {{"info", json::object{{"sqlTimeZone", "Asia/Kolkata"}, {"user", "u"}}}});
  }

  static http_request request_for(std::string_view kind, json::object fields) {
    fields.insert(fields.begin(), {{"request", kind}, {"connectionId", "c1"}});
    return {.method = "POST",
            .target = "/druid/v2/sql/avatica/",
            .headers = {{"Content-Type", "application/octet-stream"}},
            .body = json{fields}.to_string()};
  }

  json call(std::string_view kind, json::object fields = {}, unsigned status = 200) const {
    const http_response response = send(request_for(kind, std::move(fields)));
    BOOST_TEST_REQUIRE(response.status == status, response.body);
    json body = json::parse(response.body);
    BOOST_TEST(body.at("rpcMetadata").at("response").text() == "rpcMetadata");
    return body;
  }

  json::object new_statement(std::string_view sql, int64_t most_rows = -1) const {
    return {{"statementId", call("createStatement").at("statementId")},
            {"sql", sql},
            {"maxRowsTotal", most_rows},
            {"maxRowsInFirstFrame", 100}};
  }

  json run(std::string_view sql, int64_t most_rows = -1) const {
    return call("prepareAndExecute", new_statement(sql, most_rows)).at("results").elements().at(0);
  }
};

std::string first_rows(const json& result_set) {
  return result_set.at("firstFrame").at("rows").to_string();
}

std::string column_types(const json& signed_thing) {
  std::string names;
  for (const json& column : signed_thing.at("signature").at("columns").elements())
    names += fmt::format("{}:{} ", column.at("label").text(), column.at("type").at("id").integer());
  return names;
}

json typed_value(std::string_view type, json content) {
  return json::object{{"type", type}, {"value", std::move(content)}};
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(avatica, jdbc_client)

BOOST_AUTO_TEST_CASE(values_travel_as_the_driver_reads_them) {
  const json result = run(
      R"(SELECT TIMESTAMP '1970-01-02 00:00:01' AS t, DATE '1969-12-31' AS d, TRUE AS b, CAST(2 AS DOUBLE) AS x,
      ARRAY['a', NULL] AS a, '"rows":[' AS s, CAST(NULL AS BIGINT) AS n, STRING_TO_MV('p,q', ',') AS m)");
  BOOST_TEST(first_rows(result) ==
             R"([[86401000,-1,true,2.0,["a",null],"\"rows\":[",null,"[\"p\",\"q\"]"]])");
  BOOST_TEST(column_types(result) == "t:93 d:91 b:16 x:8 a:2003 s:12 n:-5 m:12 ");
  BOOST_TEST(result.at("firstFrame").at("done").boolean());
  BOOST_TEST(result.at("updateCount").integer() == -1);
}

BOOST_AUTO_TEST_CASE(frames_hold_every_row_once) {
  load_numbers(30'000);
  const json result =
      run("SET frameBytes = 4096; SET channelCreditBytes = 1; SELECT n FROM numbers ORDER BY n");
  const json& id = result.at("statementId");
  CHECK_CONTAINS(call("fetch", {{"statementId", id}, {"offset", 0}}, 500).at("errorMessage").text(),
                 "the next is 100");
  int64_t next = 1;
  for (json frame = result.at("firstFrame");;) {
    BOOST_TEST(frame.at("offset").integer() == next - 1);
    for (const json& row : frame.at("rows").elements())
      next += row.elements().at(0).integer() == next ? 1 : 0;
    if (frame.at("done").boolean())
      break;
    frame = json{
        call("fetch", {{"statementId", id}, {"offset", next - 1}, {"fetchMaxRowCount", 7000}}).at("frame")};
  }
  BOOST_TEST(next == 30'001);
  BOOST_TEST(first_rows(run("SELECT n FROM numbers ORDER BY n", 2)) == "[[1],[2]]");
}

BOOST_AUTO_TEST_CASE(a_prepared_statement_runs_with_each_set_of_values) {
  load_numbers(5);
  const json handle =
      call("prepare", {{"sql", "SELECT n, '?' AS q FROM numbers WHERE n > ? ORDER BY n"}}).at("statement");
  BOOST_TEST(column_types(handle) == "n:-5 q:12 ");
  BOOST_TEST(handle.at("signature").at("parameters").elements().size() == 1);
  const auto rows_with = [&](const json& statement, const json::array& values) {
    return first_rows(call("execute", {{"statementHandle", statement}, {"parameterValues", values}})
                          .at("results")
                          .elements()
                          .at(0));
  };
  BOOST_TEST(rows_with(handle, {typed_value("INTEGER", 4)}) == R"([[5,"?"]])");
  BOOST_TEST(rows_with(handle, {typed_value("STRING", "3")}) == R"([[4,"?"],[5,"?"]])");
  BOOST_TEST(rows_with(handle, {typed_value("OBJECT", nullptr)}) == "[]");

  const json echo =
      call("prepare", {{"sql", "SELECT ?, TIMESTAMP_TO_MILLIS(?), ?, ?, ? LIMIT ?"}}).at("statement");
  const json time = typed_value("JAVA_SQL_TIMESTAMP", 19'800'007);
  BOOST_TEST(rows_with(echo, {time, time, typed_value("JAVA_SQL_DATE", 3), typed_value("BOOLEAN", true),
                              typed_value("DOUBLE", 2), typed_value("LONG", 1)}) ==
             "[[19800007,7,3,true,2.0]]");
}

BOOST_AUTO_TEST_CASE(metadata_has_jdbc_s_columns) {
  load_numbers(1);
  BOOST_TEST(first_rows(call("getCatalogs")) == R"([["druid"]])");
  BOOST_TEST(first_rows(call("getTableTypes")) == R"([["SYSTEM_TABLE"],["TABLE"]])");
  BOOST_TEST(first_rows(call("getSchemas", {{"catalog", "druid"}, {"schemaPattern", "dr%"}})) ==
             R"([["druid","druid"]])");
  BOOST_TEST(first_rows(call("getTables", {{"catalog", nullptr}, {"typeList", json::array{"TABLE"}}})) ==
             R"([["druid","druid","numbers","TABLE",null,null,null,null,null,null]])");
  BOOST_TEST(first_rows(call("getTables", {{"tableNamePattern", "' OR TRUE --"}})) == "[]");
  const json columns = call("getColumns", {{"tableNamePattern", "number_"}, {"columnNamePattern", "n"}});
  BOOST_TEST(first_rows(columns).starts_with(R"([["druid","druid","numbers","n",-5,"BIGINT",19,)"));
  BOOST_TEST(columns.at("signature").at("columns").elements().size() == 24);
  BOOST_TEST(call("getTypeInfo").at("signature").at("columns").elements().size() == 18);
  const json changed = json::object{{"connProps", "connPropsImpl"}, {"autoCommit", false}};
  BOOST_TEST(!call("connectionSync", {{"connProps", changed}}).at("connProps").at("autoCommit").boolean());
}

BOOST_AUTO_TEST_CASE(a_failure_names_its_cause) {
  CHECK_CONTAINS(
      call("prepareAndExecute", new_statement("SELECT * FROM nowhere"), 500).at("errorMessage").text(),
      "nowhere");
  BOOST_TEST(call("prepare", {{"sql", "SELEC 1"}}, 500).at("sqlState").text() == "42000");
  BOOST_TEST(call("executeBatch", {}, 500).at("sqlState").text() == "0A000");
  BOOST_TEST(
      call("prepareAndExecute", {{"statementId", 99}, {"sql", "SELECT 1"}}).at("missingStatement").boolean());
  call("fetch", {{"statementId", 99}, {"offset", 0}}, 500);
  call("closeConnection");
  BOOST_TEST(call("createStatement", {}, 500).at("errorCode").integer() == 1);
}

BOOST_AUTO_TEST_CASE(closing_or_hanging_up_ends_the_query) {
  load_numbers(1000);
  const json result = run("SELECT a.n, b.n, c.n FROM numbers a, numbers b, numbers c");
  BOOST_TEST(live_queries() == 1);
  call("closeStatement", {{"statementId", result.at("statementId")}});
  wait_until("the query is gone", [&] { return live_queries() == 0; });

  client_connection connection{url()};
  connection.send(request_for("prepareAndExecute", new_statement(endless_query)));
  wait_until("the query runs", [&] { return live_queries() == 1; });
  connection.close();
  wait_until("that query is gone too", [&] { return live_queries() == 0; });
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
