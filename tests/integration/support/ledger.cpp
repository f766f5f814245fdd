#include "tests/integration/support/ledger.hpp"

#include <boost/test/unit_test.hpp>

namespace volley {
namespace {

constexpr int64_t rows_per_batch = 10;
constexpr int64_t rows_per_task = 300;

/// The tasks whose rows a table holds. Each must have all of them there.
std::set<int64_t> tasks_in(const api_client& server, std::string_view table) {
  const json groups = json::parse(
      server.rows(fmt::format("SELECT task, COUNT(*), COUNT(DISTINCT n) FROM {} GROUP BY 1", table)));
  std::set<int64_t> tasks;
  for (const json& group : groups.elements()) {
    const int64_t task = group.elements().front().integer();
    BOOST_REQUIRE_EQUAL(group.to_string(), fmt::format("[{0},{1},{1}]", task, rows_per_task));
    tasks.insert(task);
  }
  return tasks;
}

} // namespace

ledger::ledger(const api_client& server) {
  server.load_numbers(rows_per_task);
  append(server);
  load(server);
  replace(server);
}

void ledger::append(const api_client& server) {
  std::unique_lock lock{mutex_};
  const int64_t batch = batches_++;
  unanswered_batches_.insert(batch);
  lock.unlock();
  send_batch(server, batch);
}

void ledger::send_batch(const api_client& server, int64_t batch) {
  std::string lines;
  for (int64_t row = 0; row < rows_per_batch; ++row)
    lines += fmt::format("{{\"id\":{}}}\n", (batch * rows_per_batch) + row);
  server.append("streamed", lines, std::to_string(batch));
  const std::scoped_lock lock{mutex_};
  unanswered_batches_.erase(batch);
}

void ledger::load(const api_client& server) {
  const int64_t number = note_start();
  run_task(server, number, "INSERT INTO loaded");
  const std::scoped_lock lock{mutex_};
  loads_.insert(number);
}

void ledger::replace(const api_client& server) {
  const int64_t number = note_start();
  std::unique_lock lock{mutex_};
  const size_t earlier = replacements_.size();
  lock.unlock();
  run_task(server, number, "REPLACE INTO replaced OVERWRITE ALL");
  lock.lock();
  replacements_.push_back(number);
  superseded_ = std::max(superseded_, earlier);
}

int64_t ledger::note_start() {
  const std::scoped_lock lock{mutex_};
  return tasks_++;
}

void ledger::run_task(const api_client& server, int64_t number, std::string_view head) {
  const json status = server.await_task(
      server.start_task(fmt::format("{} SELECT n, {} AS task FROM numbers PARTITIONED BY ALL", head, number),
                        json::object{{"rowsPerSegment", rows_per_task / 3}}));
  if (status.at("status").text() == "SUCCESS")
    return;
  const std::scoped_lock lock{mutex_};
  failed_tasks_.insert(number);
  throw query_error{error_category::runtime_failure, "{}", status.at("errorMsg").text()};
}

void ledger::check(const api_client& server) {
  for (const int64_t batch : std::set{unanswered_batches_})
    send_batch(server, batch);
  BOOST_REQUIRE_EQUAL(server.rows("SELECT COUNT(*), COUNT(DISTINCT id) FROM streamed"),
                      fmt::format("[[{0},{0}]]", rows_per_batch * batches_));
  check_loads(server);
  check_replacement(server);
}

void ledger::check_loads(const api_client& server) {
  const std::set<int64_t> found = tasks_in(server, "loaded");
  BOOST_REQUIRE(std::ranges::includes(found, loads_));
  for (const int64_t failed : failed_tasks_)
    BOOST_REQUIRE(!found.contains(failed));
  loads_ = found; // What has been seen must stay.
}

void ledger::check_replacement(const api_client& server) {
  const std::set<int64_t> found = tasks_in(server, "replaced");
  BOOST_REQUIRE_EQUAL(found.size(), 1);
  const int64_t task = *found.begin();
  BOOST_REQUIRE(!failed_tasks_.contains(task));
  BOOST_REQUIRE_EQUAL(std::ranges::count(std::span{replacements_}.first(superseded_), task), 0);
  std::erase(replacements_, task);
  superseded_ = replacements_.size();
  replacements_.push_back(task);
}

busy_clients::busy_clients(const std::vector<std::function<void()>>& steps,
                           bool (*is_expected)(const query_error&)) {
  constexpr int most_steps = 20'000;
  for (const std::function<void()>& step : steps)
    clients_.push_back(std::async(std::launch::async, [this, step, is_expected] {
      try {
        for (int count = 0; count < most_steps && !is_stopping_; ++count)
          step();
        return false;
      } catch (const query_error& error) {
        if (!is_expected(error))
          throw;
        return true;
      }
    }));
}

size_t busy_clients::await_failures() {
  size_t failures = 0;
  for (std::future<bool>& client : clients_)
    failures += client.get() ? 1 : 0;
  return failures;
}

void busy_clients::stop() {
  is_stopping_ = true;
  await_failures();
}

} // namespace volley
