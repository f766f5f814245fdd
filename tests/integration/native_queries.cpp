#include "tests/integration/support/test_server.hpp"

#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

namespace volley {
namespace {

/// Has rows on the first and the third of January, and none on the second.
struct server_with_edits : test_server {
  server_with_edits() {
    ingest("INSERT INTO edits SELECT TIME_PARSE(t) AS __time, page, STRING_TO_MV(tags, ',') AS tags, "
           "CAST(added AS BIGINT) AS added FROM (VALUES ('2024-01-01T01:00', 'Ash', 'a,b', 10), "
           "('2024-01-01T02:00', 'Birch', 'a', 20), ('2024-01-03T03:00', 'Ash', NULL, 5)) "
           "AS t (t, page, tags, added) PARTITIONED BY DAY");
  }

  http_response ask(std::string_view type, std::string_view fields) const {
    return send(post_of("/druid/v2/",
                        json::parse(fmt::format(
                            R"({{"queryType":"{}","dataSource":"edits","intervals":["2023-12-01/P1Y"],{}}})",
                            type, fields))));
  }

  void expect(std::string_view type, std::string_view fields, std::string_view answer) const {
    BOOST_TEST(json::parse(ask(type, fields).body).to_string() == json::parse(answer).to_string());
  }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(native_queries, server_with_edits)

BOOST_AUTO_TEST_CASE(a_timeseries_fills_the_buckets_between_its_rows) {
  expect("timeseries", R"("granularity":"day","context":{"grandTotal":true},
      "aggregations":[{"type":"count","name":"n"},{"type":"longSum","name":"sum","fieldName":"added"}],
      "postAggregations":[{"type":"arithmetic","name":"mean","fn":"/",
        "fields":[{"type":"fieldAccess","fieldName":"sum"},{"type":"fieldAccess","fieldName":"n"}]}],"limit":2)",
         R"([{"timestamp":"2024-01-01T00:00:00.000Z","result":{"n":2,"sum":30,"mean":15.0}},
             {"timestamp":"2024-01-02T00:00:00.000Z","result":{"n":0,"sum":null,"mean":null}},
             {"timestamp":null,"result":{"n":3,"sum":35,"mean":11.666666666666666}}])");
  expect("timeseries",
         R"("granularity":{"type":"period","period":"P1D","timeZone":"-08:00"},"descending":true,
      "context":{"skipEmptyBuckets":"true"},"aggregations":[{"type":"cardinality","name":"n","fields":["page"]}])",
         R"([{"timestamp":"2024-01-02T00:00:00.000-08:00","result":{"n":1}},
             {"timestamp":"2023-12-31T00:00:00.000-08:00","result":{"n":2}}])");
}

BOOST_AUTO_TEST_CASE(a_top_n_lists_the_best_of_each_bucket) {
  expect("topN", R"("granularity":"day","dimension":"page","metric":"sum","threshold":1,
      "aggregations":[{"type":"doubleSum","name":"sum","fieldName":"added"}])",
         R"([{"timestamp":"2024-01-01T00:00:00.000Z","result":[{"page":"Birch","sum":20.0}]},
             {"timestamp":"2024-01-03T00:00:00.000Z","result":[{"page":"Ash","sum":5.0}]}])");
  expect("topN", R"("threshold":5,"metric":{"type":"inverted","metric":{"type":"dimension"}},
      "dimension":{"type":"extraction","dimension":"page","outputName":"p","extractionFn":{"type":"cascade",
        "extractionFns":[{"type":"substring","index":0,"length":2},{"type":"upper"}]}})",
         R"([{"timestamp":"2024-01-01T01:00:00.000Z","result":[{"p":"BI"},{"p":"AS"}]}])");
}

BOOST_AUTO_TEST_CASE(the_names_of_outputs_do_not_change_the_order) {
  expect("topN", R"("granularity":"all","dimension":"page","metric":"a1","threshold":1,
      "aggregations":[{"type":"count","name":"a1"},{"type":"longMin","name":"a0","fieldName":"added"}])",
         R"([{"timestamp":"2024-01-01T01:00:00.000Z","result":[{"page":"Ash","a1":2,"a0":5}]}])");
  expect("timeseries", R"("granularity":"day","context":{"skipEmptyBuckets":true},
      "aggregations":[{"type":"count","name":"t"}])",
         R"([{"timestamp":"2024-01-01T00:00:00.000Z","result":{"t":2}},
             {"timestamp":"2024-01-03T00:00:00.000Z","result":{"t":1}}])");
}

BOOST_AUTO_TEST_CASE(a_group_by_counts_each_value_of_the_rows_that_pass) {
  expect("groupBy", R"("granularity":"all","dimensions":["tags"],"aggregations":[{"type":"count","name":"n"}],
      "filter":{"type":"not","field":{"type":"selector","dimension":"added","value":"5"}},
      "having":{"type":"greaterThan","aggregation":"n","value":0},
      "limitSpec":{"type":"default","columns":[{"dimension":"n","direction":"ascending"}]})",
         R"([{"version":"v1","timestamp":"2023-12-01T00:00:00.000Z","event":{"tags":"b","n":1}},
             {"version":"v1","timestamp":"2023-12-01T00:00:00.000Z","event":{"tags":"a","n":2}}])");
}

BOOST_AUTO_TEST_CASE(a_scan_comes_in_batches) {
  const json batches =
      json::parse(ask("scan", R"("columns":["__time","tags","twice","absent"],"order":"descending",
      "virtualColumns":[{"type":"expression","name":"twice","expression":"added * 2"}],
      "resultFormat":"compactedList","batchSize":2)")
                      .body);
  BOOST_TEST_REQUIRE(batches.elements().size() == 2U);
  BOOST_TEST(batches.elements()[0].at("events").to_string() ==
             R"([[1704250800000,null,10,null],[1704074400000,"a",40,null]])");
  BOOST_TEST(batches.elements()[1].at("events").to_string() == R"([[1704070800000,["a","b"],20,null]])");
}

BOOST_AUTO_TEST_CASE(searches_and_metadata_describe_the_table) {
  expect("search", R"("query":{"type":"insensitive_contains","value":"B"})",
         R"([{"timestamp":"2024-01-01T01:00:00.000Z","result":[{"dimension":"page","value":"Birch","count":1},
                                                               {"dimension":"tags","value":"b","count":1}]}])");
  expect("timeBoundary", R"("bound":"maxTime")",
         R"([{"timestamp":"2024-01-03T03:00:00.000Z","result":{"maxTime":"2024-01-03T03:00:00.000Z"}}])");
  BOOST_TEST(json::parse(ask("segmentMetadata", R"("merge":false)").body).elements().size() == 2U);
  const json merged = json::parse(ask("segmentMetadata", R"("merge":true)").body).elements().at(0);
  BOOST_TEST(merged.at("numRows").integer() == 3);
  BOOST_TEST(merged.at("columns").at("added").at("type").text() == "LONG");
  BOOST_TEST(merged.at("columns").at("tags").at("hasMultipleValues").boolean());
}

BOOST_AUTO_TEST_CASE(a_query_that_doubles_at_each_level_is_refused) {
  json query = "edits";
  for (int level = 0; level < 30; ++level)
    query = json::object{
        {"queryType", "timeseries"},
        {"dataSource", level == 0 ? query : json{json::object{{"type", "query"}, {"query", query}}}},
        {"context", json::object{{"grandTotal", true}}}};
  const http_response refusal = send(post_of("/druid/v2/", query));
  BOOST_TEST(refusal.status == 400U);
  BOOST_TEST(refusal.body.find("with all that it names") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_users_text_stays_text_and_faults_are_named) {
  expect("scan", R"("filter":{"type":"selector","dimension":"page","value":"' OR ''='"})", "[]");
  const http_response refusal = ask("timeseries", R"("aggregations":[{"type":"javascript","name":"n"}])");
  BOOST_TEST(refusal.status == 501U);
  BOOST_TEST(refusal.body.find("[javascript]") != std::string::npos);
  BOOST_TEST(ask("topN", R"("dimension":"page","metric":"absent","threshold":1)").status == 400U);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
