#include "app/api/reports.hpp"
#include "app/api/result_framing.hpp"
#include "app/api/routes.hpp"
#include "app/api/sql_call.hpp"
#include "app/http/error_body.hpp"
#include "app/log/log.hpp"

#include <algorithm>

namespace volley {
namespace {

/// Joins a query to a response: the pieces flow one way, and credit and cancellation the other.
class result_stream final : public query_listener, public delivery_observer {
public:
  result_stream(const sql_call& call, std::shared_ptr<http_responder> responder)
      : format_{call.request.result_format}, headers_{call.headers}, responder_{std::move(responder)} {}

  /// Like the observer's calls, this one comes on the HTTP thread.
  void steer_with(query_handle handle) { handle_ = std::move(handle); }
  void on_piece_sent() override { handle_.consumed(); }
  void on_disconnect() override { handle_.cancel(); }

  void on_start(const query_start& start) override {
    // An id is echoed in headers, whose size every client limits.
    constexpr size_t longest_id = 1024;
    id_ = start.sql_query_id.substr(0, longest_id);
    framing_.emplace(start, format_, headers_);
    http_response head{
        .headers = {{"Content-Type", framing_->content_type()}, {"X-Druid-Response-Context", "{}"}},
        .body = framing_->opening()};
    if (headers_.names)
      head.headers.push_back({"X-Druid-SQL-Header-Included", "yes"});
    responder_->begin(with_id(std::move(head)));
  }

  void on_rows(shared_array<char> text, size_t /*rows*/) override { responder_->write(framing_->trim(text)); }

  void on_end(uint64_t /*rows*/) override { responder_->finish(framing_->closing()); }

  void on_error(const query_error& error) override {
    if (framing_ && error.category() != error_category::canceled)
      log_warning(fmt::format("Query [{}] failed: {}", id_, error_message(error)));
    responder_->reply(with_id(error_response(error)));
  }

private:
  http_response with_id(http_response response) const {
    if (!id_.empty())
      response.headers.insert(response.headers.end(),
                              {{"X-Druid-SQL-Query-Id", id_}, {"X-Druid-Query-Id", id_}});
    return response;
  }

  std::string format_;
  result_headers headers_;
  std::shared_ptr<http_responder> responder_;
  query_handle handle_;
  std::string id_;
  std::optional<result_framing> framing_;
};

void run_query(engine& node, const http_request& request, const std::shared_ptr<http_responder>& responder) {
  auto read = read_sql_call(request);
  if (auto* refusal = std::get_if<http_response>(&read))
    return responder->reply(std::move(*refusal));
  auto& call = std::get<sql_call>(read);
  const auto stream = std::make_shared<result_stream>(call, responder);
  responder->report_to(stream);
  stream->steer_with(node.submit(std::move(call.request), stream));
}

http_response cancel_query(engine& node, const http_request& request) {
  const std::string& id = request.path_parameters.at("id");
  if (!node.cancel(id))
    throw query_error{error_category::not_found, "No query with the id [{}] is running.", id};
  return {.status = 202};
}

http_response list_engines(engine& node, const http_request& /*request*/) {
  json::array engines{json::object{{"name", "native"}}};
  if (node.options().dart.enabled)
    engines.emplace_back(json::object{{"name", "msq-dart"}});
  return json_response(json::object{{"engines", engines}});
}

http_response list_queries(engine& node, const http_request& request) {
  const auto flag = request.query_parameters.find("includeComplete");
  const bool include_complete = flag != request.query_parameters.end() && flag->second != "false";
  json::array queries;
  for (const query_report& query : node.queries())
    if (!query.is_task && (include_complete || !query.end_time))
      queries.push_back(query_summary(query));
  return json_response(json::object{{"queries", queries}});
}

http_response report_query(engine& node, const http_request& request) {
  const std::string& id = request.path_parameters.at("id");
  const std::vector<query_report> queries = node.queries();
  const auto newest = std::find_if(queries.rbegin(), queries.rend(),
                                   [&](const query_report& query) { return query.sql_query_id == id; });
  if (newest == queries.rend())
    throw query_error{error_category::not_found, "No query with the id [{}] is running or retained.", id};
  return json_response(
      json::object{{"query", query_summary(*newest)}, {"report", stage_by_stage_report(*newest)}});
}

} // namespace

void add_query_routes(router& routes, engine& node) {
  routes.add("POST", "/druid/v2/sql", streaming_handler{std::bind_front(run_query, std::ref(node))});
  routes.add("DELETE", "/druid/v2/sql/{id}", handler_on(node, cancel_query));
  routes.add("GET", "/druid/v2/sql/engines", handler_on(node, list_engines));
  routes.add("GET", "/druid/v2/sql/queries", handler_on(node, list_queries));
  routes.add("GET", "/druid/v2/sql/queries/{id}/reports", handler_on(node, report_query));
}

} // namespace volley
