#include "runtime/catalog/database.hpp"

#include "runtime/base/error.hpp"

#include <postgresql/libpq-fe.h>

#include <array>
#include <map>

namespace volley {
namespace {

// From the server's pg_type.h.
constexpr Oid bytea_type = 17;
constexpr Oid bigint_type = 20;
constexpr Oid smallint_type = 21;
constexpr Oid integer_type = 23;
constexpr Oid text_type = 25;

/// A frozen process must not keep the write lock, nor a stuck server a thread.
constexpr const char* session_settings = "SET idle_in_transaction_session_timeout = '15s'; "
                                         "SET statement_timeout = '60s'; SET synchronous_commit = on";
/// The number spells "volley" in ASCII.
constexpr const char* begin_writing =
    "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(130220933277049)";

using result_pointer = std::unique_ptr<PGresult, void (*)(PGresult*)>;

/// Arguments as libpq takes them. Texts go with their length, so that a NUL is refused and cuts nothing
/// short.
struct parameters {
  explicit parameters(std::span<const database::argument> given) {
    digits.reserve(given.size());
    for (const database::argument& next : given) {
      if (const auto* integer = std::get_if<int64_t>(&next))
        add(bigint_type, digits.emplace_back(std::to_string(*integer)));
      else if (const auto* binary = std::get_if<blob>(&next))
        add(bytea_type, binary->bytes);
      else
        add(text_type, std::get<std::string_view>(next));
    }
  }

  void add(Oid type, std::string_view bytes) {
    types.push_back(type);
    starts.push_back(bytes.empty() ? "" : bytes.data());
    lengths.push_back(static_cast<int>(bytes.size()));
    are_binary.push_back(type == bigint_type ? 0 : 1);
  }

  int count() const { return static_cast<int>(types.size()); }

  std::vector<std::string> digits;
  std::vector<Oid> types;
  std::vector<const char*> starts;
  std::vector<int> lengths;
  std::vector<int> are_binary;
};

value read_cell(const PGresult* result, int row, int column) {
  if (PQgetisnull(result, row, column) != 0)
    return {};
  const char* const text = PQgetvalue(result, row, column);
  const Oid type = PQftype(result, column);
  if (type == bigint_type || type == integer_type || type == smallint_type)
    return static_cast<int64_t>(std::stoll(text));
  if (type != bytea_type)
    return text;
  size_t size = 0;
  const std::unique_ptr<unsigned char, void (*)(void*)> bytes{
      PQunescapeBytea(reinterpret_cast<const unsigned char*>(text), &size), PQfreemem};
  if (!bytes)
    throw std::bad_alloc{};
  return std::string(reinterpret_cast<const char*>(bytes.get()), size);
}

class postgresql_database final : public database {
public:
  explicit postgresql_database(std::string address) : address_{std::move(address)} { connect(); }

  std::vector<row> run(const char* statement, std::span<const argument> given) override {
    const parameters sent{given};
    const result_pointer result = send_or_reconnect([&] {
      return PQexecPrepared(connection_.get(), prepare(statement, sent).c_str(), sent.count(),
                            sent.starts.data(), sent.lengths.data(), sent.are_binary.data(), 0);
    });
    std::vector<row> rows(PQntuples(result.get()));
    for (size_t number = 0; number < rows.size(); ++number)
      for (int column = 0; column < PQnfields(result.get()); ++column)
        rows[number].push_back(read_cell(result.get(), static_cast<int>(number), column));
    return rows;
  }

  void execute_script(const char* statements) override {
    send_or_reconnect([&] { return PQexec(connection_.get(), statements); });
  }

  bool has_table(std::string_view name) override {
    return !query("SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1", {name})
                .empty();
  }

  int64_t change_counter() override {
    return query("SELECT version FROM catalog_state").at(0).at(0).integer();
  }

private:
  void begin(bool to_write) override {
    try {
      execute_script(to_write ? begin_writing : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    } catch (...) {
      roll_back();
      throw;
    }
    is_in_transaction_ = true;
  }

  void roll_back() noexcept override {
    is_in_transaction_ = false;
    if (PQtransactionStatus(connection_.get()) != PQTRANS_IDLE)
      PQclear(PQexec(connection_.get(), "ROLLBACK"));
  }

  void connect() {
    // What the address says overrides the settings before it. Without keepalives, a wait for the answer of a
    // server that has vanished would last for hours.
    const auto keys = std::to_array<const char*>({"connect_timeout", "tcp_user_timeout", "keepalives_idle",
                                                  "keepalives_interval", "fallback_application_name",
                                                  "client_encoding", "dbname", nullptr});
    const auto values =
        std::to_array<const char*>({"10", "30000", "10", "5", "volley", "UTF8", address_.c_str(), nullptr});
    prepared_.clear();
    is_lost_ = false;
    connection_.reset(PQconnectdbParams(keys.data(), values.data(), 1));
    if (!is_connected())
      fail();
    PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr); // Or it prints them.
    check(PQexec(connection_.get(), session_settings));
  }

  bool is_connected() const { return !is_lost_ && PQstatus(connection_.get()) == CONNECTION_OK; }

  /// Outside a transaction every statement may be repeated, so one that finds the connection lost is.
  result_pointer send_or_reconnect(const auto& send) {
    try {
      return check(send());
    } catch (const query_error&) {
      if (is_in_transaction_ || is_connected())
        throw;
    }
    connect();
    return check(send());
  }

  const std::string& prepare(const char* statement, const parameters& sent) {
    if (const auto found = prepared_.find(statement); found != prepared_.end())
      return found->second;
    std::string name = std::to_string(prepared_.size());
    check(PQprepare(connection_.get(), name.c_str(), statement, sent.count(), sent.types.data()));
    return prepared_.emplace(statement, std::move(name)).first->second;
  }

  result_pointer check(PGresult* given) {
    result_pointer result{given, PQclear};
    if (PQresultStatus(given) == PGRES_COMMAND_OK || PQresultStatus(given) == PGRES_TUPLES_OK)
      return result;
    // After a failed write libpq still calls the connection good. Only the server's own ERROR leaves it so.
    const char* const severity = PQresultErrorField(given, PG_DIAG_SEVERITY_NONLOCALIZED);
    is_lost_ = severity == nullptr || std::string_view{severity} != "ERROR";
    fail();
  }

  [[noreturn]] void fail() const {
    const std::string_view cause = PQerrorMessage(connection_.get());
    throw query_error{is_connected() ? error_category::runtime_failure : error_category::service_unavailable,
                      "Cannot use the catalog in PostgreSQL: {}", cause.substr(0, cause.find('\n'))};
  }

  std::string address_; ///< It may hold a password, so no message names it.
  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_{nullptr, PQfinish};
  std::map<const char*, std::string> prepared_;
  bool is_in_transaction_ = false;
  bool is_lost_ = false;
};

/// With a bare `/` or `@` in a password, libpq takes a part of it for the host or the port, and quotes that.
bool has_stray_at_sign(std::string_view address) {
  const std::string_view rest = address.substr(address.find("//") + 2);
  const size_t last_at = rest.substr(0, rest.find('=')).rfind('@');
  return last_at != std::string_view::npos && rest.find_first_of("/@") < last_at;
}

} // namespace

std::unique_ptr<database> connect_to_postgresql(const std::string& address) {
  // libpq's own complaint would quote the address, password and all.
  PQconninfoOption* const parsed = PQconninfoParse(address.c_str(), nullptr);
  const bool is_accepted = parsed != nullptr && !has_stray_at_sign(address);
  PQconninfoFree(parsed);
  if (!is_accepted)
    throw query_error{error_category::invalid_input,
                      "The catalog's address is not one that PostgreSQL accepts."}
        .hint("Write postgresql://user@host:port/database, and percent-encode any password.");
  return std::make_unique<postgresql_database>(address);
}

} // namespace volley
