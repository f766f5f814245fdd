#pragma once

#include "actors/engine_options.hpp"
#include "app/api/sql_call.hpp"
#include "runtime/base/error.hpp"

#include <functional>
#include <memory>

/// How the commands run statements: in this process, or on a server.
namespace volley {

/// Is called on the thread that runs the statement. Throwing from either call cancels the statement.
class statement_observer {
public:
  virtual ~statement_observer() = default;

  /// The next bytes of the result's body, as `/druid/v2/sql` sends it. They may end anywhere.
  virtual void on_text(std::string_view text) = 0;
  /// Is called about every `wait_interval` while there is no text. Only an ingestion counts its rows.
  virtual void on_wait(uint64_t rows_read) = 0;

  static constexpr std::chrono::milliseconds wait_interval{100};
};

/// Keeps the whole body.
class body_collector final : public statement_observer {
public:
  void on_text(std::string_view text) override { body += text; }
  void on_wait(uint64_t /*rows_read*/) override {}

  std::string body;
};

struct ingestion_outcome {
  std::string table;
  uint64_t rows = 0;
};

/// Told how many bytes of a file have been sent. Throwing stops the transfer.
using transfer_observer = std::function<void(uint64_t bytes)>;

class client {
public:
  virtual ~client() = default;

  /// Runs a query, an INSERT or a REPLACE to its end; only the last two have an outcome. Any failure is a
  /// `query_error`.
  virtual std::optional<ingestion_outcome> execute(const sql_call& statement,
                                                   statement_observer& observer) = 0;

  /// Returns a path at which statements can read a local file, for as long as this client lives.
  virtual std::string share_file(const std::string& path, const transfer_observer& observer) = 0;
};

std::unique_ptr<client> make_embedded_client(engine_options options);
std::unique_ptr<client> make_remote_client(std::string_view url);

/// Runs a query whose result is small, and whose first column is text.
std::vector<std::string> first_column_of(client& database, std::string sql);

} // namespace volley
