#include "app/api/reports.hpp"
#include "app/api/result_framing.hpp"
#include "app/api/result_stream.hpp"
#include "app/api/routes.hpp"
#include "app/api/sql_call.hpp"
#include "app/http/error_body.hpp"

#include <algorithm>

namespace volley {
namespace {

/// Druid's five formats, with the id in the headers.
class druid_body final : public result_body {
public:
  explicit druid_body(const sql_call& call) : format_{call.request.result_format}, headers_{call.headers} {}

  http_response open(const query_start& start) override {
    // An id is echoed in headers, whose size every client limits.
    constexpr size_t longest_id = 1024;
    id_ = start.sql_query_id.substr(0, longest_id);
    framing_.emplace(start, format_, headers_);
    http_response head{
        .headers = {{"Content-Type", framing_->content_type()}, {"X-Druid-Response-Context", "{}"}},
        .body = framing_->opening()};
    if (headers_.names)
      head.headers.push_back({"X-Druid-SQL-Header-Included", "yes"});
    return with_id(std::move(head));
  }

  shared_array<char> trim(const shared_array<char>& piece) override { return framing_->trim(piece); }
  std::string closing() const override { return framing_->closing(); }

  std::variant<http_response, std::string> failure(const query_error& error) const override {
    return with_id(error_response(error));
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
  std::string id_;
  std::optional<result_framing> framing_;
};

void run_query(engine& node, const http_request& request, const std::shared_ptr<http_responder>& responder) {
  auto read = read_sql_call(request);
  if (auto* refusal = std::get_if<http_response>(&read))
    return responder->reply(std::move(*refusal));
  auto& call = std::get<sql_call>(read);
  auto body = std::make_unique<druid_body>(call);
  stream_result(node, "druid", std::move(call.request), std::move(body), responder);
}

http_response cancel_query(engine& node, const http_request& request) {
  const std::string& id = request.path_parameters.at("id");
  if (!node.cancel(id, requester_of(request.user)))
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
  const bool include_complete = request.has_flag("includeComplete");
  const query_scope scope = request.has_flag("selfOnly") ? query_scope::this_node : query_scope::cluster;
  json::array queries;
  for (const query_report& query : visible_queries(node, request, scope))
    if (!query.is_task && (include_complete || !query.end_time))
      queries.push_back(query_summary(query));
  return json_response(json::object{{"queries", queries}});
}

http_response report_query(engine& node, const http_request& request) {
  const std::string& id = request.path_parameters.at("id");
  const std::vector<query_report> queries = visible_queries(node, request);
  const auto newest = std::find_if(queries.rbegin(), queries.rend(),
                                   [&](const query_report& query) { return query.sql_query_id == id; });
  if (newest == queries.rend())
    throw query_error{error_category::not_found, "No query with the id [{}] is running or retained.", id};
  return json_response(
      json::object{{"query", query_summary(*newest)}, {"report", stage_by_stage_report(*newest)}});
}

} // namespace

void add_query_routes(router& routes, engine& node) {
  routes.add("POST", "/druid/v2/sql", access_role::reader,
             streaming_handler{std::bind_front(run_query, std::ref(node))});
  routes.add("DELETE", "/druid/v2/sql/{id}", access_role::reader, handler_on(node, cancel_query));
  routes.add("DELETE", "/druid/v2/{id}", access_role::reader, handler_on(node, cancel_query));
  routes.add("GET", "/druid/v2/sql/engines", access_role::reader, handler_on(node, list_engines));
  routes.add("GET", "/druid/v2/sql/queries", access_role::reader, handler_on(node, list_queries));
  routes.add("GET", "/druid/v2/sql/queries/{id}/reports", access_role::reader,
             handler_on(node, report_query));
}

} // namespace volley
