#include "runtime/base/error.hpp"
#include "tests/integration/support/test_server.hpp"

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include <filesystem>
#include <future>
#include <random>
#include <thread>

namespace volley {
namespace {

constexpr int soak_clients = 32;
constexpr int64_t soak_numbers = 2000;
constexpr uint64_t soak_memory_bytes = uint64_t{1} << 30U;

std::chrono::seconds soak_duration() {
  const char* asked = std::getenv("VOLLEY_SOAK_SECONDS");
  return std::chrono::seconds{asked != nullptr ? std::stoi(asked) : 3};
}

/// Does one thing after another, each at random. It throws at the first wrong answer.
class soak_client {
public:
  soak_client(const api_client& server, int number)
      : server_{server}, number_{number}, random_(static_cast<unsigned>(number)) {}

  void do_one_thing() { (this->*steps.at(pick(steps.size())))(); }

  void do_everything() {
    for (const auto step : steps)
      (this->*step)();
  }

private:
  int64_t pick(size_t count) { return static_cast<int64_t>(random_() % count); }

  json any_settings() {
    constexpr std::array algorithms{"auto", "broadcast", "partitionedHash", "sortMerge"};
    return json::object{{"sqlJoinAlgorithm", algorithms.at(pick(algorithms.size()))},
                        {"maxConcurrentStages", 1 + pick(3)},
                        {"alwaysSpill", pick(4) == 0}};
  }

  void expect(const std::string& sql, const std::string& wanted) {
    if (const std::string found = server_.rows(sql, any_settings()); found != wanted)
      throw query_error{error_category::defensive, "[{}] gave {}, not {}.", sql, found, wanted};
  }

  void group() {
    const int64_t most = 1 + pick(soak_numbers);
    expect(fmt::format("SELECT COUNT(*), SUM(c) FROM (SELECT a.n * 1000003 + b.n * 7, COUNT(*) AS c "
                       "FROM numbers a, numbers b WHERE a.n <= {} GROUP BY 1)",
                       most),
           fmt::format("[[{0},{0}]]", most * soak_numbers));
  }

  void join() {
    const int64_t shift = pick(100);
    expect(fmt::format("SELECT COUNT(*) FROM numbers a JOIN numbers b ON a.n = b.n + {}", shift),
           fmt::format("[[{}]]", soak_numbers - shift));
  }

  void cancel() {
    const std::string id = fmt::format("soak-{}-{}", number_, ++cancels_);
    client_connection connection{server_.url()};
    connection.send(query_request(endless_query, json::object{{"sqlQueryId", id}}));
    pause();
    wait_until("the query is known", [&] {
      return server_.send({.method = "DELETE", .target = "/druid/v2/sql/" + id}).status == 202;
    });
    if (const std::string body = connection.read_response().body; !contains(body, "Query cancelled"))
      throw query_error{error_category::defensive, "A cancelled query gave {}", body};
  }

  /// Before any row, or in the middle of very many.
  void hang_up() {
    client_connection connection{server_.url()};
    const bool has_rows = pick(2) == 0;
    connection.send(
        query_request(has_rows ? "SELECT * FROM numbers a, numbers b, numbers c" : endless_query));
    if (has_rows)
      connection.read_head();
    pause();
  }

  void load() {
    const int64_t most = 1 + pick(soak_numbers);
    server_.ingest(fmt::format("REPLACE INTO copy{} OVERWRITE ALL SELECT n, 'v' || n AS v FROM numbers "
                               "WHERE n <= {} PARTITIONED BY ALL",
                               number_, most));
    expect(fmt::format("SELECT SUM(n), COUNT(DISTINCT v) FROM copy{}", number_),
           fmt::format("[[{},{}]]", most * (most + 1) / 2, most));
  }

  void stream() {
    ++appends_;
    server_.append("events", fmt::format(R"({{"client":{},"n":{}}})", number_, appends_),
                   fmt::format("{}-{}", number_, appends_));
    expect(fmt::format("SELECT COUNT(*), MAX(n) FROM events WHERE client = {}", number_),
           fmt::format("[[{0},{0}]]", appends_));
  }

  void pause() { std::this_thread::sleep_for(std::chrono::milliseconds{pick(30)}); }

  static constexpr std::array steps{&soak_client::group,   &soak_client::join, &soak_client::cancel,
                                    &soak_client::hang_up, &soak_client::load, &soak_client::stream};

  const api_client& server_;
  int number_;
  std::mt19937 random_;
  int cancels_ = 0;
  int appends_ = 0;
};

/// What a server holds on to.
struct holdings {
  int64_t actors = 0;
  int64_t queries = 0;
  int64_t budget_bytes = 0;
  int64_t spill_bytes = 0;
  std::vector<std::string> open_files;
  uint64_t anonymous_bytes = 0;

  explicit holdings(test_server& server) {
    std::error_code closed_meanwhile;
    for (const auto& each :
         std::filesystem::directory_iterator{fmt::format("/proc/{}/fd", server.child().id())})
      open_files.push_back(std::filesystem::read_symlink(each, closed_meanwhile));
    anonymous_bytes = server.child().status_bytes("RssAnon");
    const json node = server.get("/volley/v1/monitor").at("nodes").elements().front();
    actors = node.at("actors").integer();
    queries = node.at("runningQueries").integer() + node.at("waitingQueries").integer();
    budget_bytes = node.at("memoryUsedBytes").integer();
    spill_bytes = node.at("spillUsedBytes").integer();
  }

  /// The catalog has a few connections, some of which it opens only after minutes.
  size_t count_other_files() const {
    constexpr size_t most_catalog_files = 9;
    const size_t of_catalog = std::ranges::count_if(
        open_files, [](const std::string& path) { return contains(path, "/catalog.db"); });
    return open_files.size() - std::min(of_catalog, most_catalog_files);
  }

  /// Rankings, cached results and the allocator's spare pages may stay, each within its own bound.
  bool is_back_to(const holdings& start) const {
    constexpr int64_t ranking_bytes = int64_t{16} << 20U;
    constexpr uint64_t spare_bytes = (soak_memory_bytes / 8) + sanitizer_bytes;
    return actors <= start.actors && count_other_files() <= start.count_other_files() &&
           queries + spill_bytes == 0 && budget_bytes <= start.budget_bytes + ranking_bytes &&
           anonymous_bytes <= start.anonymous_bytes + spare_bytes;
  }

  std::string describe() const {
    return fmt::format("{} actors, {} queries; {} bytes of the budget, {} spilled, {} anonymous; files {}",
                       actors, queries, budget_bytes, spill_bytes, anonymous_bytes,
                       fmt::join(open_files, " "));
  }
};

} // namespace

BOOST_AUTO_TEST_SUITE(soak)

BOOST_AUTO_TEST_CASE(a_mixed_load_leaves_the_server_as_it_was) {
  test_server server{{"--memory", std::to_string(soak_memory_bytes)}};
  server.load_numbers(soak_numbers);
  const uint64_t untouched_bytes = server.child().status_bytes("RssAnon");
  soak_client{server, soak_clients}.do_everything(); // Some files are opened at their first use.
  wait_until("the server is idle", [&] { return server.live_queries() == 0; });
  holdings before{server};
  before.anonymous_bytes = untouched_bytes;

  const auto end = std::chrono::steady_clock::now() + soak_duration();
  std::vector<std::future<int>> clients;
  clients.reserve(soak_clients);
  for (int number = 0; number < soak_clients; ++number)
    clients.push_back(std::async(std::launch::async, [&server, number, end] {
      soak_client client{server, number};
      int done = 0;
      for (; done == 0 || std::chrono::steady_clock::now() < end; ++done)
        client.do_one_thing();
      return done;
    }));
  int steps = 0;
  uint64_t peak_bytes = 0;
  for (std::future<int>& client : clients) {
    while (client.wait_for(std::chrono::milliseconds{20}) != std::future_status::ready)
      peak_bytes = std::max(peak_bytes, server.child().status_bytes("RssAnon"));
    steps += client.get();
  }
  BOOST_TEST(peak_bytes <= soak_memory_bytes + sanitizer_bytes);

  holdings after{server};
  BOOST_CHECK_NO_THROW(wait_until("all is given back", [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
    after = holdings{server};
    return after.is_back_to(before);
  }));
  BOOST_TEST_MESSAGE(steps << " steps, with at most " << peak_bytes << " anonymous bytes.");
  BOOST_TEST(after.is_back_to(before), "Before: " << before.describe() << ". After: " << after.describe());
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
