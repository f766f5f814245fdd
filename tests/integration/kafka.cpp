#include "tests/integration/support/test_cluster.hpp"

#include <boost/test/unit_test.hpp>
#include <fmt/core.h>
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <csignal>
#include <random>
#include <thread>

namespace volley {
namespace {

const std::string supervisors = "/druid/indexer/v1/supervisor";

/// librdkafka's mock of a Kafka cluster, on loopback, with the topic `events` in three partitions.
class mock_kafka {
public:
  mock_kafka() {
    rd_kafka_conf_t* const settings = rd_kafka_conf_new();
    rd_kafka_conf_set(settings, "test.mock.num.brokers", "1", nullptr, 0);
    rd_kafka_conf_set_log_cb(settings, nullptr);
    producer_.reset(rd_kafka_new(RD_KAFKA_PRODUCER, settings, nullptr, 0));
    rd_kafka_mock_topic_create(cluster(), "events", 3, 1);
    topic_.reset(rd_kafka_topic_new(producer_.get(), "events", nullptr));
  }

  std::string address() const { return rd_kafka_mock_cluster_bootstraps(cluster()); }

  void send(std::vector<std::string> messages) {
    for (std::string& message : messages)
      BOOST_REQUIRE(rd_kafka_produce(topic_.get(), sent_++ % 3, RD_KAFKA_MSG_F_COPY, message.data(),
                                     message.size(), nullptr, 0, nullptr) == 0);
    BOOST_REQUIRE(rd_kafka_flush(producer_.get(), 60'000) == RD_KAFKA_RESP_ERR_NO_ERROR);
  }

  /// As for a login that may read the topic and nothing else.
  void refuse_groups() {
    constexpr int16_t find_coordinator_request = 10;
    const std::vector refusals(1000, RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED);
    rd_kafka_mock_push_request_errors_array(cluster(), find_coordinator_request, refusals.size(),
                                            refusals.data());
  }

private:
  rd_kafka_mock_cluster_t* cluster() const { return rd_kafka_handle_mock_cluster(producer_.get()); }

  std::unique_ptr<rd_kafka_t, void (*)(rd_kafka_t*)> producer_{nullptr, rd_kafka_destroy};
  std::unique_ptr<rd_kafka_topic_t, void (*)(rd_kafka_topic_t*)> topic_{nullptr, rd_kafka_topic_destroy};
  int32_t sent_ = 0;
};

struct kafka_fixture {
  http_response supervise(std::string_view schema = {}, std::string_view properties = {}) const {
    return server.send(post_of(
        supervisors,
        json::parse(fmt::format(
            R"({{"type": "kafka", "spec": {{"dataSchema": {{"dataSource": "t", "timestampSpec": {{"column": "at"}} {}}},
            "ioConfig": {{"topic": "events", "useEarliestOffset": true, "inputFormat": {{"type": "json"}},
                         "consumerProperties": {{"bootstrap.servers": "{}" {}}}}}}}}})",
            schema, kafka.address(), properties))));
  }

  void order(const std::string& action) const {
    BOOST_TEST(server.send({.method = "POST", .target = supervisors + "/t/" + action}).status == 200);
  }

  void await_rows(std::string_view sql, const std::string& wanted) const {
    wait_until(fmt::format("[{}] gives {}", sql, wanted),
               [&] { return server.send(query_request(sql)).body == wanted + "\n"; });
  }

  void move_partition(int partition, int offset) const {
    const json offsets =
        json::object{{"partitionOffsetMap", json::object{{std::to_string(partition), offset}}}};
    BOOST_TEST(
        server.send(post_of(supervisors + "/t/resetOffsets", json::object{{"partitions", offsets}})).status ==
        200);
  }

  mock_kafka kafka;
  test_server server{{"--kafka-server", kafka.address()}};
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(kafka, kafka_fixture)

BOOST_AUTO_TEST_CASE(messages_become_rows_and_bad_ones_are_kept) {
  kafka.send({R"({"at":1,"n":"1","other":0})", "{\"at\": 2, \"other\": {}\n, \"n\": 2\n}",
              "{\"at\":3,\"n\":3}\n{\"at\":4,\"n\":4}", "oops", ""});
  BOOST_TEST(supervise(R"(, "dimensionsSpec": {"dimensions": [{"name": "n", "type": "long"}]})",
                       R"(, "sasl.password": "swordfish")")
                 .status == 200);
  await_rows("SELECT * FROM t WHERE n = 1", R"([["1970-01-01T00:00:00.001Z",1]])");
  await_rows("SELECT SUM(n) FROM t", "[[10]]");
  await_rows("SELECT message FROM t_rejected", R"([["oops"]])");
  wait_until("it says that it runs", [&] {
    return contains(server.get(supervisors + "/t/status").to_string(), R"("state":"RUNNING")");
  });
  BOOST_TEST(server.get(supervisors + "/t/status").at("payload").at("rejectedRows").integer() == 1);
  BOOST_TEST(server.rows("SELECT source, spec LIKE '%swordfish%' FROM sys.supervisors") ==
             R"([["events",false]])");
  BOOST_TEST(!contains(server.get(supervisors + "?full").to_string(), "swordfish"));
  BOOST_TEST(server.send(post_of(supervisors, server.get(supervisors + "/t"))).status == 200);

  order("suspend");
  CHECK_CONTAINS(server.get(supervisors + "?state=true").to_string(), "SUSPENDED");
  kafka.send({R"({"at":5,"n":5})"});
  order("resume");
  await_rows("SELECT SUM(n) FROM t", "[[15]]");
  order("reset");
  await_rows("SELECT SUM(n) FROM t", "[[30]]");
  move_partition(0, 0);
  await_rows("SELECT SUM(n) FROM t", "[[31]]");
  order("terminate");
  BOOST_TEST(server.get(supervisors).elements().empty());
}

BOOST_AUTO_TEST_CASE(a_spec_shapes_messages_as_a_batch_task_would) {
  kafka.send({R"({"at":1,"n":1,"who":"a","tags":["y","x"]})", R"({"at":2,"n":2,"who":"b","tags":["y","x"]})",
              R"({"at":3,"n":4,"who":"bot"})", R"({"at":4,"n":"many","who":"c"})", R"({"n":8,"who":"d"})",
              "oops", R"({"at":3600000,"n":16,"who":"a"})"});
  BOOST_TEST(supervise(R"json(, "granularitySpec": {"queryGranularity": "hour"},
      "dimensionsSpec": {"dimensions": [{"name": "tags", "multiValueHandling": "ARRAY"}]},
      "transformSpec": {"transforms": [{"type": "expression", "name": "name", "expression": "upper(who)"}],
                        "filter": {"type": "not", "field": {"type": "selector", "dimension": "name", "value": "BOT"}}},
      "metricsSpec": [{"type": "longSum", "name": "total", "fieldName": "n"},
                      {"type": "thetaSketch", "name": "people", "fieldName": "name"}])json")
                 .status == 200);
  await_rows("SELECT __time, SUM(total), APPROX_COUNT_DISTINCT_DS_THETA(people) FROM t GROUP BY 1 ORDER BY 1",
             R"([["1970-01-01T00:00:00.000Z",3,2],["1970-01-01T01:00:00.000Z",16,1]])");
  BOOST_TEST(server.rows("SELECT tags FROM t ORDER BY __time LIMIT 1") == R"([["[\"y\",\"x\"]"]])");
  await_rows("SELECT COUNT(*) FROM t_rejected", "[[3]]");
  CHECK_CONTAINS(server.rows("SELECT reason FROM t_rejected"), "[many] is not a BIGINT");
}

BOOST_AUTO_TEST_CASE(no_shaped_message_stops_the_stream_or_retypes_a_column_by_its_absence) {
  kafka.send({R"({"at":1,"n":1,"xs":[1],"m":1})"});
  supervise(
      R"(, "dimensionsSpec": {"dimensions": [{"name": "n", "type": "auto"}, {"name": "xs", "type": "auto"}]},
               "metricsSpec": [{"type": "longSum", "name": "m", "fieldName": "m"}])");
  await_rows("SELECT COUNT(*) FROM t", "[[1]]");
  const std::string huge = fmt::format(R"({{"at":2,"m":{}}})", INT64_MAX);
  kafka.send({huge + "\n" + huge, R"({"at":3,"xs":"text"})"});
  await_rows("SELECT n FROM t ORDER BY __time", "[[1],[null],[null]]");
  await_rows("SELECT COUNT(*) FROM t_rejected WHERE reason LIKE '%[xs]%'", "[[1]]");
}

BOOST_AUTO_TEST_CASE(a_missing_offset_stops_the_stream_and_says_what_to_do) {
  kafka.send({R"({"at":1})"});
  BOOST_TEST(supervise().status == 200);
  await_rows("SELECT COUNT(*) FROM t", "[[1]]");
  order("suspend");
  move_partition(0, 1000);
  order("resume");
  wait_until("it is unhealthy", [&] {
    return server.send({.method = "GET", .target = supervisors + "/t/health"}).status == 503;
  });
  CHECK_CONTAINS(server.get(supervisors + "/t/status").to_string(), "no longer holds offset [1000]");
  move_partition(0, 1);
  kafka.send({R"({"at":2})"});
  await_rows("SELECT COUNT(*) FROM t", "[[2]]");
}

BOOST_AUTO_TEST_CASE(a_refused_login_is_named_and_no_right_to_a_group_is_needed) {
  kafka.send({R"({"at":1})"});
  kafka.refuse_groups();
  supervise({}, R"(, "security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN", "sasl.username": "me",
                     "sasl.password": "swordfish")");
  wait_until("it names the cause",
             [&] { return contains(server.get(supervisors + "/t/status").to_string(), "SASL"); });
  supervise();
  await_rows("SELECT COUNT(*) FROM t", "[[1]]");
}

BOOST_AUTO_TEST_CASE(a_spec_is_refused_rather_than_obeyed_in_part) {
  CHECK_CONTAINS(supervise(R"(, "metricsSpec": [{"type": "median", "name": "c"}])").body, "[median]");
  CHECK_CONTAINS(supervise({}, R"(, "debug": "all")").body, "[debug] cannot be set");
  const mock_kafka unlisted;
  CHECK_CONTAINS(
      supervise({}, fmt::format(R"(, "bootstrap.servers": "{}, {}")", kafka.address(), unlisted.address()))
          .body,
      "--kafka-server");
  BOOST_TEST(server.get(supervisors).elements().empty());
}

BOOST_AUTO_TEST_CASE(each_message_counts_once_though_the_server_is_killed) {
  BOOST_TEST(supervise().status == 200);
  int sent = 0;
  for (int round = 0; round < fault_rounds(); ++round) {
    std::mt19937 random(round);
    for (auto bursts = 1 + (random() % 40); bursts > 0; --bursts) {
      kafka.send({fmt::format(R"({{"at":0,"id":{}}})", sent++)});
      std::this_thread::sleep_for(std::chrono::milliseconds{20});
    }
    server.child().send_signal(SIGKILL);
    server.child().wait();
    server.start();
  }
  await_rows("SELECT COUNT(DISTINCT id) FROM t", fmt::format("[[{}]]", sent));
  BOOST_TEST(server.rows("SELECT COUNT(*) FROM t") == fmt::format("[[{}]]", sent));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
