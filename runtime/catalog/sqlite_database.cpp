#include "runtime/catalog/database.hpp"

#include "runtime/base/error.hpp"

#include <sqlite3.h>

#include <map>
#include <system_error>

namespace volley {
namespace {

constexpr int busy_timeout_millis = 60'000;

value read_cell(sqlite3_stmt* statement, int column) {
  switch (sqlite3_column_type(statement, column)) {
  case SQLITE_NULL:
    return {};
  case SQLITE_INTEGER:
    return static_cast<int64_t>(sqlite3_column_int64(statement, column));
  default:
    const auto* const bytes = static_cast<const char*>(sqlite3_column_blob(statement, column));
    return std::string(bytes, bytes + sqlite3_column_bytes(statement, column));
  }
}

/// A null pointer would bind NULL.
const char* start_of(std::string_view bytes) {
  return bytes.empty() ? "" : bytes.data();
}

int bind_one(sqlite3_stmt* statement, int index, const database::argument& given) {
  if (const auto* integer = std::get_if<int64_t>(&given))
    return sqlite3_bind_int64(statement, index, *integer);
  if (const auto* binary = std::get_if<blob>(&given))
    return sqlite3_bind_blob64(statement, index, start_of(binary->bytes), binary->bytes.size(),
                               SQLITE_STATIC);
  const auto text = std::get<std::string_view>(given);
  return sqlite3_bind_text64(statement, index, start_of(text), text.size(), SQLITE_STATIC, SQLITE_UTF8);
}

class sqlite_database final : public database {
public:
  explicit sqlite_database(std::string path) : path_{std::move(path)} {
    constexpr int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(path_.c_str(), &opened, flags, nullptr);
    connection_.reset(opened);
    check(status);
    check(sqlite3_busy_timeout(opened, busy_timeout_millis));
    execute_script(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16777216");
  }

  std::vector<row> run(const char* statement, std::span<const argument> given) override {
    const statement_pointer running{prepare(statement), sqlite3_reset};
    bind(running.get(), given);
    std::vector<row> rows;
    int status = SQLITE_OK;
    while ((status = sqlite3_step(running.get())) == SQLITE_ROW) {
      row& cells = rows.emplace_back();
      for (int column = 0; column < sqlite3_column_count(running.get()); ++column)
        cells.push_back(read_cell(running.get(), column));
    }
    check(status);
    return rows;
  }

  void execute_script(const char* statements) override {
    check(sqlite3_exec(connection_.get(), statements, nullptr, nullptr, nullptr));
  }

  bool has_table(std::string_view name) override {
    return !query("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = $1", {name}).empty();
  }

  int64_t change_counter() override { return query("PRAGMA data_version").at(0).at(0).integer(); }

private:
  using statement_pointer = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  void begin(bool to_write) override { execute(to_write ? "BEGIN IMMEDIATE" : "BEGIN"); }

  void roll_back() noexcept override {
    if (sqlite3_get_autocommit(connection_.get()) == 0)
      sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  }

  sqlite3_stmt* prepare(const char* statement) {
    if (const auto found = prepared_.find(statement); found != prepared_.end())
      return found->second.get();
    sqlite3_stmt* made = nullptr;
    check(sqlite3_prepare_v3(connection_.get(), statement, -1, SQLITE_PREPARE_PERSISTENT, &made, nullptr));
    prepared_.emplace(statement, statement_pointer{made, sqlite3_finalize});
    return made;
  }

  void bind(sqlite3_stmt* prepared, std::span<const argument> given) {
    VOLLEY_ASSERT(static_cast<size_t>(sqlite3_bind_parameter_count(prepared)) == given.size());
    int number = 0;
    for (const argument& next : given) {
      // To SQLite `$2` is a name, whose index depends on where it first appears.
      const int index = sqlite3_bind_parameter_index(prepared, fmt::format("${}", ++number).c_str());
      check(bind_one(prepared, index, next));
    }
  }

  void check(int status) const {
    if (status == SQLITE_OK || status == SQLITE_DONE)
      return;
    if (status == SQLITE_BUSY)
      throw query_error{error_category::service_unavailable, "Another process keeps the catalog [{}] locked.",
                        path_}
          .hint("If it is frozen, thaw it or end it.");
    // SQLite's own words for these do not tell a missing permission from a full disk.
    const int cause =
        status == SQLITE_IOERR || status == SQLITE_CANTOPEN ? sqlite3_system_errno(connection_.get()) : 0;
    throw query_error{error_category::runtime_failure, "Cannot use the catalog [{}]: {}{}.", path_,
                      sqlite3_errmsg(connection_.get()),
                      cause == 0 ? "" : fmt::format(" ({})", std::generic_category().message(cause))};
  }

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close};
  std::map<const char*, statement_pointer> prepared_;
};

} // namespace

std::unique_ptr<database> open_sqlite(std::string path) {
  return std::make_unique<sqlite_database>(std::move(path));
}

} // namespace volley
