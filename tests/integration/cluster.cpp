#include "tests/integration/support/test_cluster.hpp"

#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

#include <atomic>
#include <csignal>
#include <random>
#include <thread>

namespace volley {
namespace {

/// Over 2,000 numbers: a shuffle of four million groups, of which the client sees one row at the very end.
constexpr std::string_view long_shuffle =
    "SELECT COUNT(*), SUM(c) FROM (SELECT a.n * 1000003 + b.n * 7, COUNT(*) AS c "
    "FROM numbers a, numbers b GROUP BY 1)";
constexpr std::string_view long_shuffle_answer = "[[4000000,4000000]]\n";

} // namespace

BOOST_AUTO_TEST_SUITE(cluster)

BOOST_AUTO_TEST_CASE(the_script_starts_shows_and_stops_nodes) {
  const test_cluster nodes{1, 2};
  BOOST_TEST(nodes.run("status").exit_code == 0);
  CHECK_CONTAINS(nodes.run("up").errors, "already runs");
  nodes.send_signal("historical-2", SIGKILL);
  wait_until("the status shows it",
             [&] { return contains(nodes.run("status").output, "historical-2   stopped"); });
  BOOST_TEST(nodes.run("down").exit_code == 0);
  BOOST_CHECK_THROW(nodes.brokers[0].get("/status"), std::exception);

  const outcome refused =
      nodes.run("up", {"--port", "0", "--volley", volley_command({}).front(), "--threads", "many"});
  BOOST_TEST(refused.exit_code == 1);
  CHECK_CONTAINS(refused.errors, "--threads");
}

BOOST_AUTO_TEST_CASE(three_historicals_give_the_answers_of_the_sql_tests) {
  const scratch_folder exported;
  // The first read root is Drill's `cp`.
  const test_cluster nodes{
      1,
      3,
      {"--read-root", "tests/sql/drill", "--export-root", exported.path(), "--read-root", exported.path()}};
  const outcome checked = process{{SQL_RUNNER_BINARY, "--url=" + nodes.brokers[0].url(),
                                   "--export-root=" + exported.path(), "tests/sql"}}
                              .wait();
  BOOST_TEST(checked.exit_code == 0, checked.output);
}

BOOST_AUTO_TEST_CASE(brokers_that_admit_more_than_the_workers_cannot_deadlock) {
  const scratch_folder folder;
  const test_cluster nodes{
      2,
      3,
      {"--config", folder.write("dart.properties", "druid.msq.dart.controller.concurrentQueries = 16\n"
                                                   "druid.msq.dart.worker.concurrentQueries = 2\n")}};
  nodes.brokers[0].load_numbers(20'000);
  std::atomic<int> right = 0;
  std::vector<std::jthread> clients;
  clients.reserve(64);
  for (int shift = 0; shift < 64; ++shift)
    clients.emplace_back([&, shift] {
      const std::string sql = fmt::format("SELECT COUNT(*) FROM (SELECT n FROM numbers GROUP BY 1) a "
                                          "JOIN (SELECT n FROM numbers GROUP BY 1) b ON a.n = b.n + {}",
                                          shift);
      right +=
          nodes.brokers[shift % 2].send(query_request(sql)).body == fmt::format("[[{}]]\n", 20'000 - shift);
    });
  clients.clear();
  BOOST_TEST(right == 64);
  nodes.await_idle();
}

BOOST_AUTO_TEST_CASE(a_query_outlives_a_historical_that_dies_or_freezes) {
  const scratch_folder folder;
  const std::string config =
      folder.write("quick.properties", "volley.peerTimeout = PT4S\nvolley.resultCacheSize = 0\n");
  for (int round = 0; round < 2; ++round) {
    BOOST_TEST_INFO_SCOPE("round " << round);
    std::mt19937 random(round);
    const test_cluster nodes{1, 3, {"--config", config}};
    nodes.brokers[0].load_numbers(2000);
    client_connection connection{nodes.brokers[0].url()};
    connection.send(query_request(long_shuffle));
    std::this_thread::sleep_for(std::chrono::milliseconds{random() % 60});
    const std::string victim = fmt::format("historical-{}", 1 + random() % 3);
    const bool is_frozen = round % 2 == 1;
    nodes.send_signal(victim, is_frozen ? SIGSTOP : SIGKILL);
    BOOST_TEST(connection.read_response().body == long_shuffle_answer);
    if (is_frozen)
      nodes.send_signal(victim, SIGCONT);
    nodes.await_live_nodes(is_frozen ? 4 : 3);
    BOOST_TEST(nodes.brokers[0].send(query_request(long_shuffle)).body == long_shuffle_answer);
    nodes.await_idle();
  }
}

BOOST_AUTO_TEST_CASE(any_broker_lists_and_cancels_a_query_and_a_dead_one_frees_its_slots) {
  const test_cluster nodes{2, 1};
  nodes.brokers[0].load_numbers(1000);
  client_connection connection{nodes.brokers[1].url()};
  const auto start_on_the_other = [&] {
    connection.send(query_request(endless_query, json::object{{"sqlQueryId", "far"}}));
    wait_until("the query is listed", [&] { return nodes.brokers[0].live_queries() == 1; });
  };
  start_on_the_other();
  BOOST_TEST(nodes.brokers[0].get("/druid/v2/sql/queries?selfOnly").at("queries").elements().empty());
  BOOST_TEST(nodes.brokers[0].send({.method = "DELETE", .target = "/druid/v2/sql/far"}).status == 202);
  CHECK_CONTAINS(connection.read_response().body, "Query cancelled");
  nodes.await_idle();

  start_on_the_other();
  nodes.send_signal("broker-2", SIGKILL);
  nodes.await_idle();
}

BOOST_AUTO_TEST_CASE(nodes_with_certificates_admit_only_their_own_kind) {
  const scratch_folder ours;
  const scratch_folder theirs;
  for (const scratch_folder* folder : {&ours, &theirs})
    BOOST_REQUIRE(process({"deploy/certificates", folder->path()}).wait().exit_code == 0);
  const test_cluster nodes{1, 1, {"--cluster-tls", ours.path_of("node")}};
  const api_client& broker = nodes.brokers[0];
  const std::string address = broker.get("/volley/v1/monitor").at("nodes").elements()[0].at("name").text();
  const auto historical_with = [&](const scratch_folder& folder) {
    return volley_command({"serve", "--role", "historical", "--port", "0", "--data-dir", nodes.data.path(),
                           "--join", address, "--read-root", "tests/sql", "--cluster-tls",
                           folder.path_of("node")});
  };
  const process stranger{historical_with(theirs)};
  wait_until("the stranger is up", [&] { return contains(stranger.errors(), "listening on"); });
  const process member{historical_with(ours)};
  wait_until("the member is up", [&] { return contains(member.errors(), "listening on"); });
  broker.load_numbers(100);
  BOOST_TEST(broker.rows("SELECT SUM(n) FROM numbers") == "[[5050]]");
  nodes.await_live_nodes(3);

  // Neither the stranger's failed handshakes nor a sudden death may cost the others their connection.
  wait_until("the stranger has failed",
             [&] { return contains(stranger.errors(), "broke off the handshake"); });
  nodes.send_signal("historical-1", SIGKILL);
  nodes.await_live_nodes(2);
  BOOST_TEST(broker.rows("SELECT SUM(n) FROM numbers WHERE MOD(n, 2) = 0") == "[[2550]]");
  BOOST_TEST(!contains(member.errors(), fmt::format("[{}] can no longer", address)), member.errors());
}

BOOST_AUTO_TEST_CASE(a_broker_is_not_ready_without_a_historical) {
  const test_server broker{{"--role", "broker"}};
  BOOST_TEST(broker.get("/status/health").boolean());
  BOOST_TEST(broker.send({.method = "GET", .target = "/druid/broker/v1/readiness"}).status == 503);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
