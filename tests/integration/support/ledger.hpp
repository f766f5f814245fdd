#pragma once

#include "runtime/base/error.hpp"
#include "tests/integration/support/test_server.hpp"

#include <atomic>
#include <future>
#include <mutex>
#include <set>

namespace volley {

/// Streams, loads and replaces rows as users would, and remembers what the server told them. The tables are
/// small enough that the server merges them all the while. Thread-safe.
class ledger {
public:
  explicit ledger(const api_client& server);

  // Each throws if the server does not acknowledge it.
  void append(const api_client& server);
  void load(const api_client& server);
  void replace(const api_client& server);

  /// Sends again the appends that were not acknowledged. Then each appended row must be there once; each load
  /// and replacement wholly or not at all, and as the server said if it did.
  void check(const api_client& server);

private:
  void send_batch(const api_client& server, int64_t batch);
  int64_t note_start();
  void run_task(const api_client& server, int64_t number, std::string_view head);
  void check_loads(const api_client& server);
  void check_replacement(const api_client& server);

  std::mutex mutex_;
  int64_t batches_ = 0;
  std::set<int64_t> unanswered_batches_;
  int64_t tasks_ = 0;
  std::set<int64_t> failed_tasks_;
  std::set<int64_t> loads_;
  std::vector<int64_t> replacements_;
  size_t superseded_ = 0; ///< So many of those had ended before another that succeeded began.
};

/// Repeats steps, each on a thread of its own, until they fail or are told to stop.
class busy_clients {
public:
  /// Throwing an error that `is_expected` does not accept fails the test.
  busy_clients(const std::vector<std::function<void()>>& steps, bool (*is_expected)(const query_error&));
  busy_clients(const busy_clients&) = delete;
  busy_clients& operator=(const busy_clients&) = delete;
  ~busy_clients() { is_stopping_ = true; }

  /// Waits for them all, and gives how many of them failed.
  size_t await_failures();
  void stop();

private:
  std::atomic<bool> is_stopping_ = false;
  std::vector<std::future<bool>> clients_;
};

} // namespace volley
