#include "tests/integration/support/test_server.hpp"

#include <boost/test/unit_test.hpp>

#include <atomic>
#include <thread>

namespace volley {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t memory_limit = uint64_t{256} << 20U;

constexpr std::string_view join_of_two_subqueries =
    "SELECT COUNT(*) FROM (SELECT n FROM numbers GROUP BY 1) a "
    "JOIN (SELECT n FROM numbers GROUP BY 1) b ON a.n = b.n + 1";

/// A server that fails its test if its anonymous memory ever passes the limit. Mapped files do not count, as
/// the system takes their pages back at will.
class small_server : public test_server {
public:
  small_server() : test_server{{"--memory", "256M"}} {}

  ~small_server() {
    watcher_.request_stop();
    watcher_.join();
    BOOST_TEST(peak_bytes_ < memory_limit + sanitizer_bytes);
  }

private:
  uint64_t peak_bytes_ = 0;
  std::jthread watcher_{[this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(2ms))
      peak_bytes_ = std::max(peak_bytes_, child().status_bytes("RssAnon"));
  }};
};

/// How many of 16 clients, all asking at once, get the right answer.
int right_answers_at_once(const api_client& server) {
  server.load_numbers(300'000);
  std::atomic<int> right = 0;
  std::vector<std::jthread> clients(16);
  for (std::jthread& client : clients)
    client = std::jthread{
        [&] { right += server.send(query_request(join_of_two_subqueries)).body == "[[299999]]\n"; }};
  clients.clear();
  return right;
}

} // namespace

BOOST_AUTO_TEST_SUITE(limits)

BOOST_FIXTURE_TEST_CASE(a_small_server_starts_and_answers, small_server) {
  BOOST_TEST(rows("SELECT COUNT(DISTINCT CASE WHEN wk = 1 THEN shop END), "
                  "COUNT(DISTINCT CASE WHEN wk = 2 THEN shop END) FROM (VALUES (1, 'a'), (1, 'b'), (1, 'a'), "
                  "(2, 'b'), (2, 'c'), (2, 'd')) AS t (wk, shop)") == "[[2,3]]");
  BOOST_TEST(child().status_bytes("VmHWM") < memory_limit + sanitizer_bytes);
}

BOOST_FIXTURE_TEST_CASE(subqueries_have_no_cap_on_rows, small_server) {
  BOOST_TEST(right_answers_at_once(*this) == 16);
}

BOOST_FIXTURE_TEST_CASE(a_huge_result_waits_for_a_client_that_stalls, small_server) {
  load_numbers(4000);
  client_connection connection{url()};
  connection.send(query_request("SELECT a.n AS first_number, b.n AS second_number FROM numbers a, numbers b",
                                {}, "objectLines"));
  BOOST_TEST(connection.read_head().status == 200);
  std::this_thread::sleep_for(2s);
  BOOST_TEST(live_queries() == 1);
  BOOST_TEST(rows("SELECT COUNT(*) FROM numbers WHERE n > 1") == "[[3999]]");
  BOOST_TEST(count_lines(connection) == 16'000'001);
}

BOOST_FIXTURE_TEST_CASE(sixteen_million_groups_spill, small_server) {
  load_numbers(4000);
  BOOST_TEST(rows("SELECT COUNT(*), SUM(c), SUM(s) FROM (SELECT a.n * 1000003 + b.n * 7, COUNT(*) AS c, "
                  "SUM(b.n) AS s FROM numbers a, numbers b GROUP BY 1)") ==
             "[[16000000,16000000,32008000000]]");
}

BOOST_FIXTURE_TEST_CASE(an_ingestion_may_be_larger_than_memory, small_server) {
  load_numbers(3000);
  ingest(
      "INSERT INTO big SELECT MILLIS_TO_TIMESTAMP(b.n * 100000) AS __time, a.n AS a, b.n AS b, "
      "a.n * b.n AS product, a.n / 7.0 AS share FROM numbers a, numbers b PARTITIONED BY DAY CLUSTERED BY a");
  BOOST_TEST(rows("SELECT COUNT(*), SUM(product) FROM big") == "[[9000000,20263502250000]]");
}

BOOST_AUTO_TEST_CASE(many_clients_share_one_thread) {
  BOOST_TEST(right_answers_at_once(test_server{{"--threads", "1"}}) == 16);
}

BOOST_AUTO_TEST_CASE(more_controllers_than_worker_slots_cannot_deadlock) {
  const scratch_folder folder;
  const std::string config =
      folder.write("dart.properties", "druid.msq.dart.controller.concurrentQueries = 12\n"
                                      "druid.msq.dart.worker.concurrentQueries = 1\n");
  BOOST_TEST(right_answers_at_once(test_server{{"--threads", "1", "--config", config}}) == 16);
}

BOOST_AUTO_TEST_CASE(a_stalled_client_does_not_keep_the_only_slot) {
  const scratch_folder folder;
  const std::string config =
      folder.write("dart.properties", "druid.msq.dart.controller.concurrentQueries = 1\n"
                                      "druid.msq.dart.worker.concurrentQueries = 1\n");
  const test_server server{{"--config", config}};
  server.load_numbers(3000);
  client_connection stalled{server.url()};
  stalled.send(query_request("SELECT a.n, b.n FROM numbers a, numbers b", {}, "csv"));
  BOOST_TEST(stalled.read_head().status == 200);
  BOOST_TEST(server.rows("SELECT SUM(n) FROM numbers WHERE n < 4") == "[[6]]");
  BOOST_TEST(count_lines(stalled) == 9'000'001);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
