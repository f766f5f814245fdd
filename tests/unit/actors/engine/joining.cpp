#include "tests/unit/actors/engine/test_node.hpp"

namespace volley {
namespace {

using namespace std::chrono_literals;

constexpr const char* shuffling_sql = "SET sqlJoinAlgorithm = 'sortMerge'; SELECT COUNT(DISTINCT a.n) FROM "
                                      "numbers a JOIN numbers b ON a.n = b.n + 1";

/// Nodes in one process, which talk over sockets as they would between hosts.
struct cluster_fixture {
  test_node& add(node_role role, engine_options options = {}) {
    options.cluster.role = role;
    if (!members.empty() && options.cluster.join.empty())
      options.cluster.join = {members.front()->nodes().front().name};
    return *members.emplace_back(std::make_unique<test_node>(data, std::move(options)));
  }

  /// A broker with the table `numbers`, once all its historicals take part in queries.
  test_node& start(size_t historicals, const engine_options& options = {}) {
    test_node& broker = add(node_role::broker, options);
    for (size_t count = 0; count < historicals; ++count)
      add(node_role::historical, options);
    broker.load_numbers(1000);
    await_workers(broker, historicals);
    return broker;
  }

  static void await_workers(test_node& broker, size_t count) {
    eventually("the workers have joined", [&] {
      test_query query{broker, "SELECT SUM(n) FROM numbers WHERE MOD(n, 2) = 0"};
      BOOST_REQUIRE(query.finish() == "250500\n");
      return query.report().stages.front().workers == count;
    });
  }

  scratch_folder data;
  std::vector<std::unique_ptr<test_node>> members;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(joining, cluster_fixture)

BOOST_AUTO_TEST_CASE(historicals_share_the_scan_and_shuffle_among_themselves) {
  test_node& broker = start(3);
  test_query query{broker, shuffling_sql};
  BOOST_TEST(query.finish() == "999\n");
  const stage_report scan = query.report().stages.front();
  BOOST_TEST(scan.bytes_sent_away > 0);
  for (const partition_report& actor : scan.actors)
    BOOST_TEST((actor.rows_read > 0 && actor.worker != broker.nodes().front().name));
  BOOST_TEST(broker.rows("SELECT server_type, COUNT(*) FROM sys.servers GROUP BY 1 ORDER BY 1") ==
             "broker,1\nhistorical,3\n");
  BOOST_TEST(test_query(broker, "SELECT 1 / (n - 500) FROM numbers").failure().message().find("zero") !=
             std::string::npos);
  for (const auto& member : members)
    member->await_idleness();
}

// Cap'n Proto's stream readers stop at 512 segments, and each buffer of a frame is one.
BOOST_AUTO_TEST_CASE(a_frame_of_many_columns_crosses_between_nodes) {
  std::string columns = "n";
  for (int shift = 1; shift < 700; ++shift)
    columns += fmt::format(", n + {}", shift);
  const std::string text = start(2).rows(fmt::format("SELECT {} FROM numbers ORDER BY 1 DESC", columns));
  BOOST_TEST((text.starts_with("1000,1001,") && text.ends_with(",699,700\n")));
  BOOST_TEST(std::ranges::count(text, '\n') == 1000);
}

BOOST_AUTO_TEST_CASE(a_historical_may_start_first_and_outlive_its_broker) {
  const uint16_t port = add(node_role::broker).options().cluster.port.value();
  members.clear();
  add(node_role::historical, {.cluster = {.join = {fmt::format("localhost:{}", port)}}});
  for (int round = 0; round < 2; ++round) {
    test_node broker{data, {.cluster = {.role = node_role::broker, .port = port}}};
    BOOST_TEST(broker.rows("SELECT 1") == "1\n");
    broker.load_numbers(1000);
    await_workers(broker, 1);
  }
}

BOOST_AUTO_TEST_CASE(a_query_without_rows_yet_starts_again_when_a_worker_leaves) {
  test_node& broker =
      start(2, {.dart = {.controller_concurrent_queries = 4, .worker_concurrent_queries = 1}});
  test_query holder{broker, endless_sql};
  holder.await_state(query_state::running);
  test_query waiting{broker, shuffling_sql};
  waiting.report();
  members.pop_back();
  eventually("it starts again", [&] { return holder.report().retries > 0; });
  holder.cancel();
  BOOST_TEST(waiting.finish() == "999\n");
  broker.await_idleness();
}

BOOST_AUTO_TEST_CASE(a_query_that_has_sent_rows_fails_when_a_worker_leaves) {
  test_node& broker = start(2);
  test_query query{broker, all_pairs_sql, {{"channelCreditBytes", 1}}, false};
  eventually("it has sent rows", [&] { return query.rows_so_far() > 0; });
  members.pop_back();
  BOOST_TEST(query.failure().fault_name() == "WorkerRpcFailed");
  BOOST_TEST(query.rows_so_far() < 1'000'000);
}

BOOST_AUTO_TEST_CASE(a_draining_historical_finishes_its_queries_and_gets_no_more) {
  test_node& broker = start(2);
  test_query query{broker, all_pairs_sql, {{"channelCreditBytes", 1}}, false};
  query.await_state(query_state::running);
  BOOST_TEST(!members.back()->drain(0ms));
  await_workers(broker, 1);
  BOOST_TEST(std::ranges::count(query.finish(), '\n') == 1'000'000);
  BOOST_TEST(members.back()->drain(1min));
}

BOOST_AUTO_TEST_CASE(any_broker_lists_and_cancels_the_queries_of_another) {
  test_query query{start(1), endless_sql};
  const std::string id = query.report().sql_query_id;
  test_node& other = add(node_role::broker);
  eventually("it is listed", [&] {
    return std::ranges::count(other.queries(query_scope::cluster), id, &query_report::sql_query_id) == 1;
  });
  BOOST_TEST(other.cancel(id));
  BOOST_TEST(query.failure().fault_name() == "Canceled");
}

BOOST_AUTO_TEST_CASE(a_node_with_other_storage_is_refused) {
  test_node& broker = start(1);
  const scratch_folder elsewhere;
  add(node_role::historical, {.storage = {.deep_storage = elsewhere.path()}});
  eventually("it is refused", [&] {
    return std::ranges::any_of(broker.nodes(), [](const node_report& node) {
      return node.state == node_state::refused &&
             node.problem.find("different deep storage") != std::string::npos;
    });
  });
  await_workers(broker, 1);
}

BOOST_AUTO_TEST_CASE(without_historicals_a_query_says_what_is_missing) {
  test_node& broker = add(node_role::broker, {.cluster = {.peer_timeout = 100ms}});
  test_node{data}.load_numbers(10);
  BOOST_TEST(!broker.is_ready());
  BOOST_TEST(test_query(broker, "SELECT n FROM numbers").failure().hint_text().find("--role historical") !=
             std::string::npos);
}

BOOST_AUTO_TEST_CASE(bad_cluster_settings_stop_the_start) {
  for (const cluster_options& cluster :
       {cluster_options{.port = 0, .listen_address = "0.0.0.0"}, cluster_options{.join = {"localhost"}},
        cluster_options{.join = {"localhost:99999"}},
        cluster_options{.port = 0, .tls = tls_files{"no.crt", "no.key", "no-ca.crt"}}})
    BOOST_CHECK_THROW((test_node{data, {.cluster = cluster}}), query_error);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
