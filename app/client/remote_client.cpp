#include "app/client/client.hpp"
#include "app/client/script.hpp"
#include "app/http/client_connection.hpp"
#include "app/http/error_body.hpp"
#include "runtime/base/file.hpp"
#include "runtime/catalog/stamps.hpp"
#include "sql/ingestion/ingestion_spec.hpp"

#include <thread>
#include <unistd.h>

namespace volley {
namespace {

using namespace std::chrono_literals;

constexpr size_t upload_step_bytes = size_t{1} << 20U;
constexpr size_t waits_between_reports = 4;

bool is_ingestion(const sql_request& request) {
  if (native::is_spec(request.text))
    return !request.context.contains("sqlDialect"); // A dialect makes JSON a query.
  const std::vector<script_statement> statements = split_script(request.text);
  const std::string keyword = statements.empty() ? "" : statements.back().keyword();
  return keyword == "insert" || keyword == "replace" || keyword == "drop";
}

http_request post_of(const sql_call& call, std::string target) {
  return {.method = "POST",
          .target = std::move(target),
          .headers = {{"Content-Type", "application/json"}},
          .body = sql_call_body(call)};
}

query_error failure_in(const json& report) {
  if (const json* of_spec = report.find("ingestionStatsAndErrors"))
    return query_error{error_category::runtime_failure, "{}", of_spec->at("payload").at("errorMsg").text()};
  return error_from_body(
      report.at("multiStageQuery").at("payload").at("status").at("errorReport").to_string());
}

class remote_client final : public client {
public:
  explicit remote_client(std::string_view url) : server_{url}, monitor_{url} {}

  ~remote_client() override {
    try {
      for (const std::string& id : upload_ids_)
        server_.exchange({.method = "DELETE", .target = "/volley/v1/uploads/" + percent_encoded(id)});
    } catch (const query_error&) { // Ignored: the server erases abandoned uploads by itself.
    }
  }

  std::optional<ingestion_outcome> execute(const sql_call& statement, statement_observer& observer) override {
    try {
      if (is_ingestion(statement.request))
        return ingest(statement, observer);
      query(statement, observer);
      return std::nullopt;
    } catch (...) {
      server_.close(); // This is what cancels a query.
      throw;
    }
  }

  std::string share_file(const std::string& path, const transfer_observer& observer) override {
    const file source = file::open_for_reading(path);
    const uint64_t size = source.size_bytes();
    const std::string name = path.substr(path.rfind('/') + 1);
    server_.send({.method = "PUT", .target = "/volley/v1/uploads/" + percent_encoded(name)}, size);
    std::string step(upload_step_bytes, '\0');
    uint64_t sent = 0;
    const auto report = [&] { observer(sent); };
    for (bool is_welcome = true; is_welcome && sent < size; report()) {
      const ssize_t count =
          read(source.descriptor(), step.data(), std::min<uint64_t>(step.size(), size - sent));
      if (count < 0)
        throw_system_error("read", path);
      if (count == 0)
        throw query_error{error_category::runtime_failure, "[{}] shrank while it was being sent.", path};
      is_welcome = server_.send_bytes({step.data(), static_cast<size_t>(count)}, report);
      sent += count;
    }
    const json upload = answer_of(server_.read_response(report));
    upload_ids_.push_back(upload.at("id").text());
    return upload.at("path").text();
  }

private:
  void query(sql_call statement, statement_observer& observer) {
    const std::string proposed_id = make_unique_id();
    statement.request.context.emplace("sqlQueryId", proposed_id);
    uint64_t rows_read = 0;
    size_t waits = 0;
    const auto show_progress = [&] { observer.on_wait(rows_read); };
    const auto on_wait = [&] {
      if (++waits % waits_between_reports == 0)
        rows_read = reported_rows_read(proposed_id, show_progress);
      show_progress();
    };
    server_.send(post_of(statement, "/druid/v2/sql"), 0, on_wait);
    const message_head& head = server_.read_head(on_wait);
    if (head.status != 200)
      throw error_from_body(server_.read_response(on_wait).body);
    const std::string id{header_value(head.headers, "X-Druid-SQL-Query-Id")};
    try {
      for (std::string text; !(text = server_.read_body(on_wait)).empty();)
        observer.on_text(text);
    } catch (const query_error& error) {
      throw error.category() == error_category::service_unavailable ? reported_failure(id).value_or(error)
                                                                    : error;
    }
  }

  /// Progress is a courtesy: a server that cannot tell it may still answer the query.
  uint64_t reported_rows_read(const std::string& id, const client_connection::wait_observer& on_wait) {
    try {
      const json report = answer_of(
          monitor_.exchange({.method = "GET", .target = "/volley/v1/monitor?sqlQueryId=" + id}, on_wait));
      const json::array& queries = report.at("queries").elements();
      return queries.empty() ? 0 : queries.front().integer_or("rowsRead", 0);
    } catch (const query_error&) {
      return 0;
    }
  }

  /// A response that broke off cannot say why, but the query's report can.
  std::optional<query_error> reported_failure(const std::string& id) {
    try {
      return failure_in(get("/druid/v2/sql/queries/" + percent_encoded(id) + "/reports").at("report"));
    } catch (const query_error&) {
      return std::nullopt;
    }
  }

  ingestion_outcome ingest(const sql_call& statement, statement_observer& observer) {
    const json accepted = answer_of(server_.exchange(post_of(statement, "/druid/v2/sql/task")));
    const std::string task = "/druid/indexer/v1/task/" + percent_encoded(accepted.at("taskId").text());
    std::exception_ptr interruption;
    for (auto pause = 2ms;; pause = std::min(2 * pause, statement_observer::wait_interval)) {
      const json status = get(task + "/status").at("status");
      if (status.at("status").text() == "SUCCESS") // Even after an interruption, if that came too late.
        return {status.at("dataSource").text(), static_cast<uint64_t>(status.integer_or("rowsWritten", 0))};
      if (status.at("status").text() == "FAILED")
        std::rethrow_exception(interruption ? interruption
                                            : std::make_exception_ptr(failure_in(get(task + "/reports"))));
      try {
        if (!interruption)
          observer.on_wait(status.integer_or("rowsRead", 0));
      } catch (...) {
        interruption = std::current_exception();
        server_.exchange({.method = "POST", .target = task + "/shutdown"});
      }
      std::this_thread::sleep_for(pause);
    }
  }

  json get(std::string target) {
    return answer_of(server_.exchange({.method = "GET", .target = std::move(target)}));
  }

  client_connection server_;
  client_connection monitor_; ///< For asking after a query while `server_` waits for its rows.
  std::vector<std::string> upload_ids_;
};

} // namespace

std::unique_ptr<client> make_remote_client(std::string_view url) {
  return std::make_unique<remote_client>(url);
}

} // namespace volley
