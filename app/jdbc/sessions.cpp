#include "app/jdbc/sessions.hpp"

namespace volley::jdbc {
namespace {

constexpr size_t most_sessions = 1000;
constexpr size_t most_statements = 256;
constexpr std::chrono::minutes longest_idle_time{30};

} // namespace

void open_statement::use_rows(std::shared_ptr<cursor> rows) {
  if (const auto earlier = std::exchange(rows_, std::move(rows)))
    earlier->close();
}

session& sessions::open(const std::string& user, const std::string& id) {
  close(user, id);
  close_idle();
  if (open_.size() >= most_sessions)
    throw query_error{error_category::capacity_exceeded, "The server has its limit of {} JDBC connections.",
                      most_sessions};
  session& opened = open_[{user, id}];
  opened.last_use = std::chrono::steady_clock::now();
  return opened;
}

session* sessions::find(const std::string& user, const std::string& id) {
  close_idle();
  const auto found = open_.find({user, id});
  if (found == open_.end())
    return nullptr;
  found->second.last_use = std::chrono::steady_clock::now();
  return &found->second;
}

int64_t sessions::add_statement(session& owner) {
  std::erase_if(owner.statements, [](const auto& entry) {
    return entry.second.is_provisional && entry.second.rows() && entry.second.rows()->has_failed();
  });
  if (owner.statements.size() >= most_statements)
    throw query_error{error_category::capacity_exceeded,
                      "This connection has its limit of {} open statements.", most_statements};
  last_statement_id_ = (last_statement_id_ % INT32_MAX) + 1; // The driver holds it in an `int`.
  owner.statements.try_emplace(last_statement_id_);
  return last_statement_id_;
}

void sessions::close_idle() {
  const auto oldest_kept = std::chrono::steady_clock::now() - longest_idle_time;
  std::erase_if(open_, [&](const auto& entry) { return entry.second.last_use < oldest_kept; });
}

} // namespace volley::jdbc
