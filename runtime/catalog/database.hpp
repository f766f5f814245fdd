#pragma once

#include "runtime/columns/value.hpp"

#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace volley {

/// An argument for a BYTEA column.
struct blob {
  std::string_view bytes;
};

/// One connection to the catalog's database, for one thread at a time. The statements given to it must be
/// valid in both SQLite and PostgreSQL. A commit is on disk when it returns.
class database {
public:
  using argument = std::variant<int64_t, std::string_view, blob>;
  using arguments = std::initializer_list<argument>;
  using row = std::vector<value>;

  virtual ~database() = default;

  /// `statement` is a literal, prepared once, whose `$1`, `$2`... stand for the arguments.
  virtual std::vector<row> run(const char* statement, std::span<const argument> given) = 0;
  std::vector<row> query(const char* statement, arguments given = {}) { return run(statement, given); }
  void execute(const char* statement, arguments given = {}) { query(statement, given); }
  virtual void execute_script(const char* statements) = 0;

  virtual bool has_table(std::string_view name) = 0;
  /// Differs from its last value if another connection has published since. It is the cheapest question.
  virtual int64_t change_counter() = 0;

private:
  friend class transaction;

  virtual void begin(bool to_write) = 0;
  /// Does nothing outside a transaction.
  virtual void roll_back() noexcept = 0;
};

/// Creates the file if need be.
std::unique_ptr<database> open_sqlite(std::string path);
std::unique_ptr<database> connect_to_postgresql(const std::string& address);

/// Rolls back unless it is committed. One that writes excludes all other writers from its start, and one that
/// reads sees a single moment.
class transaction {
public:
  enum class mode : uint8_t { read, write };

  transaction(database& connection, mode wanted) : connection_{connection} {
    connection_.begin(wanted == mode::write);
  }
  transaction(const transaction&) = delete;
  transaction& operator=(const transaction&) = delete;
  ~transaction() { connection_.roll_back(); }

  void commit() { connection_.execute("COMMIT"); }

private:
  database& connection_;
};

} // namespace volley
