#pragma once

#include "app/http/router.hpp"
#include "app/jdbc/cursor.hpp"
#include "runtime/json/json.hpp"

#include <chrono>
#include <map>

/// What the server remembers of JDBC's connections. None of it is thread-safe.
namespace volley::jdbc {

class open_statement {
public:
  open_statement() = default;
  open_statement(const open_statement&) = delete;
  open_statement& operator=(const open_statement&) = delete;
  ~open_statement() { use_rows(nullptr); }

  /// Closes the result that it had.
  void use_rows(std::shared_ptr<cursor> rows);
  const std::shared_ptr<cursor>& rows() const { return rows_; }

  std::string sql;
  std::shared_ptr<http_responder> sql_origin; ///< Keeps a long statement counted as a large request.
  size_t parameter_count = 0;
  int64_t most_rows = -1;
  /// The client learns its id only if its first query succeeds, and could never close it otherwise.
  bool is_provisional = false;

private:
  std::shared_ptr<cursor> rows_;
};

struct session {
  query_context context;
  std::shared_ptr<http_responder> context_origin; ///< Keeps a large context counted as a large request.
  json properties;
  std::map<int64_t, open_statement> statements;
  std::chrono::steady_clock::time_point last_use;
};

/// Each user has ids of their own.
class sessions {
public:
  session& open(const std::string& user, const std::string& id);
  /// Null if there is none, or if it was idle for too long.
  session* find(const std::string& user, const std::string& id);
  void close(const std::string& user, const std::string& id) { open_.erase({user, id}); }

  /// No id is given twice, so that a client that has reconnected cannot take one statement for another.
  int64_t add_statement(session& owner);

private:
  void close_idle();

  std::map<std::pair<std::string, std::string>, session> open_;
  int64_t last_statement_id_ = 0;
};

} // namespace volley::jdbc
