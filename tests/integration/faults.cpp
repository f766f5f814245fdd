#include "runtime/base/error.hpp"
#include "tests/integration/support/private_network.hpp"
#include "tests/integration/support/skipping.hpp"
#include "tests/integration/support/test_cluster.hpp"

#include <boost/test/unit_test.hpp>

#include <csignal>
#include <deque>
#include <filesystem>
#include <future>
#include <map>
#include <random>
#include <thread>

namespace volley {
namespace {

using std::chrono::milliseconds;

constexpr int historical_count = 3;
/// Much shorter, and a busy machine would make healthy nodes look dead.
constexpr int peer_timeout_millis = 4000;
constexpr std::string_view grouping_sql = "SELECT COUNT(*), SUM(c) FROM (SELECT a.n * 1000003 + b.n * 7, "
                                          "COUNT(*) AS c FROM numbers a, numbers b GROUP BY 1)";
constexpr std::string_view joining_sql = "SET sqlJoinAlgorithm = 'sortMerge'; SET alwaysSpill = TRUE; SELECT "
                                         "COUNT(*) FROM numbers a JOIN numbers b ON a.n = b.n + 1";

/// A broker, and historicals on hosts of their own, which talk over TLS.
class networked_cluster {
public:
  networked_cluster() {
    run_or_throw({"deploy/certificates", folder_.path()});
    broker.emplace(options_at(virtual_host::gateway, {"--role", "broker"}));
    for (int index = 0; index < historical_count; ++index) {
      hosts.emplace_back(2 + index);
      start_historical(index);
    }
  }

  void fill() {
    await_whole();
    for (const json& node : monitored_nodes())
      lasting_actors_[node.at("role").text()] = node.at("actors").integer();
    broker->load_numbers(400);
    broker->ingest("REPLACE INTO numbers OVERWRITE ALL SELECT n FROM numbers PARTITIONED BY ALL",
                   json::object{{"rowsPerSegment", 20}});
  }

  networked_cluster(const networked_cluster&) = delete;
  networked_cluster& operator=(const networked_cluster&) = delete;

  /// A failure is hard to repeat, so it shows what each node saw last.
  ~networked_cluster() {
    if (std::uncaught_exceptions() == 0)
      return;
    const auto show_log = [](const process& node) {
      constexpr size_t shown_bytes = 3000;
      const std::string log = node.errors();
      std::cout << log.substr(log.size() - std::min(log.size(), shown_bytes)) << '\n';
    };
    show_log(broker->child());
    for (const std::optional<process>& node : historicals)
      if (node)
        show_log(*node);
  }

  void start_historical(int index) {
    const arguments own{"serve",
                        "--role",
                        "historical",
                        "--data-dir",
                        folder_.path_of(std::to_string(index)),
                        "--read-root",
                        broker->files.path(),
                        "--join",
                        fmt::format("{}:8988", virtual_host::gateway)};
    historicals.at(index).emplace(
        hosts.at(index).command(volley_command(options_at(hosts.at(index).address(), own))));
  }

  /// Waits until every node is live and idle. A leaked actor keeps it waiting.
  void await_whole() const {
    const auto is_whole = [this](const json& node) {
      const auto lasting = lasting_actors_.find(node.at("role").text());
      return node.at("state").text() == "live" &&
             node.at("runningQueries").integer() + node.at("waitingQueries").integer() == 0 &&
             (lasting == lasting_actors_.end() || node.at("actors").integer() <= lasting->second);
    };
    wait_until("all nodes are live, and have only their lasting actors",
               [&] { return std::ranges::count_if(monitored_nodes(), is_whole) == 1 + historical_count; });
  }

  /// Spill files have no names, so only their holders know of them.
  bool holds_spill_file() const {
    for (const std::optional<process>& node : historicals) {
      const std::string place = fmt::format("/proc/{}/", node->id());
      std::string held = read_whole_file(place + "maps");
      std::error_code closed_meanwhile;
      for (const auto& descriptor : std::filesystem::directory_iterator{place + "fd"})
        held += std::filesystem::read_symlink(descriptor, closed_meanwhile);
      if (contains(held, "/spill/"))
        return true;
    }
    return false;
  }

private:
  json::array monitored_nodes() const { return broker->get("/volley/v1/monitor").at("nodes").elements(); }

  arguments options_at(const std::string& address, arguments words) const {
    const std::string config = folder_.write(
        address + ".properties", fmt::format("volley.resultCacheSize = 0\nvolley.peerTimeout = PT{}S\n",
                                             peer_timeout_millis / 1000.0));
    words.insert(words.end(), {"--cluster-listen", address, "--cluster-port", "8988", "--cluster-tls",
                               folder_.path_of("node"), "--deep-storage", folder_.path_of("segments"),
                               "--config", config, "--memory", "512M"});
    return words;
  }

  scratch_folder folder_;
  std::map<std::string, int64_t> lasting_actors_; ///< By role, before any query.

public:
  std::optional<test_server> broker;
  std::deque<virtual_host> hosts;
  std::array<std::optional<process>, historical_count> historicals;
};

/// Clients that query and load without pause. Each throws at the first thing that is wrong.
class workload {
public:
  workload(const api_client& broker, int64_t& loads) : broker_{broker}, loads_{loads} {
    for (const auto step : {&workload::aggregate, &workload::stream, &workload::load})
      clients_.push_back(std::async(std::launch::async, [this, step] {
        while (!is_stopping_)
          (this->*step)();
      }));
  }
  workload(const workload&) = delete;
  workload& operator=(const workload&) = delete;
  ~workload() { is_stopping_ = true; }

  void finish() {
    is_stopping_ = true;
    for (std::future<void>& client : clients_)
      client.get();
  }

private:
  void expect(std::string_view sql, std::string_view wanted) const {
    if (const std::string found = broker_.rows(sql); found != wanted)
      throw query_error{error_category::defensive, "[{}] gave {}, not {}.", sql, found, wanted};
  }

  void aggregate() {
    expect(grouping_sql, "[[160000,160000]]");
    expect(joining_sql, "[[399]]");
  }

  /// Once rows are out, it may be broken off. But a response that ends must be whole.
  void stream() {
    client_connection connection{broker_.url()};
    connection.send(query_request("SELECT a.n, b.n FROM numbers a, numbers b",
                                  json::object{{"frameBytes", 20'000}}, "arrayLines"));
    http_response response;
    try {
      response = connection.read_response();
    } catch (const query_error&) {
      return;
    }
    if (response.status == 200 ? std::ranges::count(response.body, '\n') != 160'001
                               : !contains(response.body, "WorkerRpcFailed"))
      throw query_error{error_category::defensive, "A stream gave {} bytes: {}", response.body.size(),
                        response.body.substr(0, 300)};
  }

  void load() {
    broker_.ingest(
        fmt::format("REPLACE INTO latest OVERWRITE ALL SELECT n, {} AS turn FROM numbers PARTITIONED BY ALL",
                    loads_),
        json::object{{"rowsPerSegment", 100}});
    broker_.ingest("INSERT INTO journal SELECT * FROM latest PARTITIONED BY ALL");
    ++loads_;
    expect("SELECT COUNT(*), COUNT(DISTINCT turn * 1000 + n) FROM journal",
           fmt::format("[[{0},{0}]]", 400 * loads_));
  }

  const api_client& broker_;
  int64_t& loads_;
  std::atomic<bool> is_stopping_ = false;
  std::vector<std::future<void>> clients_;
};

boost::test_tools::assertion_result has_private_network(boost::unit_test::test_unit_id /*test*/) {
  return skip_unless(enter_private_network(), "network namespaces and /sbin/ip");
}

} // namespace

BOOST_AUTO_TEST_SUITE(faults)

BOOST_AUTO_TEST_CASE(queries_and_loads_outlive_historicals_that_are_killed_stopped_or_cut_off,
                     *boost::unit_test::precondition(has_private_network)) {
  networked_cluster nodes;
  nodes.fill();
  int64_t loads = 0;
  for (int round = 0; round < fault_rounds(); ++round) {
    std::mt19937 random(round);
    const int victim = static_cast<int>(random() % historical_count);
    // Some faults pass before they are noticed.
    const milliseconds length{random() % (round % 3 == 2 ? 500 : 2 * peer_timeout_millis)};
    BOOST_TEST_CHECKPOINT("round " << round);
    workload clients{*nodes.broker, loads};
    std::this_thread::sleep_for(milliseconds{random() % 200});
    const auto disturb = [&](bool is_on) {
      if (round % 3 == 0)
        nodes.hosts.at(victim).set_plugged(!is_on);
      else if (round % 3 == 1)
        nodes.historicals.at(victim)->send_signal(is_on ? SIGSTOP : SIGCONT);
      else if (is_on)
        nodes.historicals.at(victim).reset();
      else
        nodes.start_historical(victim);
    };
    disturb(true);
    std::this_thread::sleep_for(length);
    disturb(false);
    clients.finish();
    nodes.await_whole();
    wait_until("no spill file is left", [&] { return !nodes.holds_spill_file(); });
  }
  BOOST_TEST(nodes.broker->rows("SELECT COUNT(DISTINCT turn) FROM journal") == fmt::format("[[{}]]", loads));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
