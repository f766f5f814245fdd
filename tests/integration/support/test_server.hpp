#pragma once

#include "app/http/client_connection.hpp"
#include "runtime/json/json.hpp"
#include "tests/integration/support/process.hpp"

namespace volley {

/// Over 1,000 numbers this runs for hours, and sends nothing meanwhile.
inline constexpr std::string_view endless_query =
    "SELECT COUNT(*) AS n FROM numbers a, numbers b, numbers c, numbers d "
    "WHERE MOD(a.n * b.n + c.n * d.n, 7) = 3";

http_request post_of(std::string target, const json& body);
/// A post to `/druid/v2/sql`.
http_request query_request(std::string_view sql, const json& context = {}, std::string_view format = "array");

/// Talks to a server as its users do. Each call has a connection of its own, so any thread may make one.
class api_client {
public:
  explicit api_client(std::string url = {}) : url_{std::move(url)} {}

  const std::string& url() const { return url_; }

  http_response send(const http_request& request) const;
  json get(std::string target) const;

  /// The body in the `array` format, without its newline. Throws unless the status is 200.
  std::string rows(std::string_view sql, const json& context = {}) const;
  /// Starts an ingestion, and gives the path of its task.
  std::string start_task(std::string_view sql, const json& context = {}) const;
  /// The task's `status` object once it has ended.
  json await_task(const std::string& task_path) const;
  /// Runs an ingestion. Throws unless it succeeds.
  void ingest(std::string_view sql, const json& context = {}) const;

  /// Appends JSON lines. Throws unless they are durable.
  void append(std::string_view table, std::string lines, const std::string& key = {}) const;

  /// Makes the table `numbers`, whose column `n` holds 1 to `count`.
  void load_numbers(int count) const;
  /// How many queries run or wait.
  size_t live_queries() const;

protected:
  std::string url_;
};

/// A `volley serve` on a free port, with a data folder and a read root of its own.
class test_server : public api_client {
public:
  explicit test_server(arguments options = {});

  /// Starts it again, on the same folders, once `child` has ended.
  void start();
  process& child() { return *child_; }

  scratch_folder data;
  scratch_folder files; ///< The read root.

private:
  arguments options_;
  std::optional<process> child_;
};

/// SQL for a table of `columns` over a CSV file with a header.
std::string csv_table(const std::string& path, std::string_view columns);

/// A line for each number from 1 to `count`.
std::string number_lines(int count);

/// Reads the rest of a response, and counts its lines.
uint64_t count_lines(client_connection& connection);

} // namespace volley
