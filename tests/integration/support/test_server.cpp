#include "tests/integration/support/test_server.hpp"

#include "runtime/base/error.hpp"

#include <algorithm>

namespace volley {
namespace {

std::string body_if(unsigned status, const http_response& response) {
  if (response.status != status)
    throw query_error{error_category::runtime_failure, "Status {}: {}", response.status, response.body};
  return response.body;
}

std::string extern_table(const json& source, std::string_view columns) {
  return fmt::format(R"(TABLE(EXTERN('{}', '{{"type":"csv","findColumnsFromHeader":true}}')) EXTEND ({}))",
                     source.to_string(), columns);
}

} // namespace

http_request post_of(std::string target, const json& body) {
  return {.method = "POST",
          .target = std::move(target),
          .headers = {{"Content-Type", "application/json"}},
          .body = body.to_string()};
}

http_request query_request(std::string_view sql, const json& context, std::string_view format) {
  return post_of("/druid/v2/sql",
                 json::object{{"query", sql}, {"context", context}, {"resultFormat", format}});
}

http_response api_client::send(const http_request& request) const {
  return client_connection{url_}.exchange(request);
}

json api_client::get(std::string target) const {
  return json::parse(body_if(200, send({.method = "GET", .target = std::move(target)})));
}

std::string api_client::rows(std::string_view sql, const json& context) const {
  const std::string body = body_if(200, send(query_request(sql, context)));
  return body.substr(0, body.size() - 1);
}

std::string api_client::start_task(std::string_view sql, const json& context) const {
  const http_response accepted =
      send(post_of("/druid/v2/sql/task", json::object{{"query", sql}, {"context", context}}));
  return "/druid/indexer/v1/task/" + json::parse(body_if(202, accepted)).at("taskId").text();
}

json api_client::await_task(const std::string& task_path) const {
  json status;
  wait_until("the task ends", [&] {
    status = json{get(task_path + "/status").at("status")};
    return status.at("status").text() != "RUNNING";
  });
  return status;
}

void api_client::ingest(std::string_view sql, const json& context) const {
  if (const json status = await_task(start_task(sql, context)); status.at("status").text() != "SUCCESS")
    throw query_error{error_category::runtime_failure, "The task failed: {}", status.to_string()};
}

void api_client::append(std::string_view table, std::string lines, const std::string& key) const {
  body_if(200, send({.method = "POST",
                     .target = fmt::format("/volley/v1/tables/{}/rows", table),
                     .headers = {{"Idempotency-Key", key}},
                     .body = std::move(lines)}));
}

void api_client::load_numbers(int count) const {
  const json source = json::object{{"type", "inline"}, {"data", "n\n" + number_lines(count)}};
  ingest(fmt::format("REPLACE INTO numbers OVERWRITE ALL SELECT n FROM {} PARTITIONED BY ALL",
                     extern_table(source, "n BIGINT")));
}

size_t api_client::live_queries() const {
  return get("/druid/v2/sql/queries").at("queries").elements().size();
}

test_server::test_server(arguments options) : options_{std::move(options)} {
  if (std::ranges::count(options_, "--data-dir") == 0)
    options_.insert(options_.begin(), {"--data-dir", data.path()});
  options_.insert(options_.begin(), {"serve", "--port", "0", "--read-root", files.path()});
  start();
}

void test_server::start() {
  constexpr std::string_view announcement = "listening on ";
  child_.emplace(volley_command(options_));
  std::string log;
  wait_until("the server listens", [&] {
    if (child_->has_ended())
      throw query_error{error_category::runtime_failure, "The server ended: {}", child_->errors()};
    log = child_->errors();
    return contains(log, announcement) && log.ends_with('\n');
  });
  log.erase(0, log.find(announcement) + announcement.size());
  url_ = log.substr(0, log.find(' '));
}

std::string csv_table(const std::string& path, std::string_view columns) {
  return extern_table(json::object{{"type", "local"}, {"files", json::array{path}}}, columns);
}

std::string number_lines(int count) {
  std::string lines;
  for (int number = 1; number <= count; ++number)
    lines += std::to_string(number) + "\n";
  return lines;
}

uint64_t count_lines(client_connection& connection) {
  uint64_t lines = 0;
  for (std::string text; !(text = connection.read_body()).empty();)
    lines += std::count(text.begin(), text.end(), '\n');
  return lines;
}

} // namespace volley
