#include "app/api/reports.hpp"
#include "app/api/routes.hpp"
#include "app/api/sql_call.hpp"
#include "app/api/statement_results.hpp"
#include "app/api/task_submission.hpp"
#include "app/http/error_body.hpp"
#include "runtime/time/iso8601.hpp"

namespace volley {
namespace {

json statement_schema(std::span<const field> columns) {
  json::array listed;
  for (const auto& [name, type] : columns)
    listed.emplace_back(json::object{
        {"name", name}, {"type", result_sql_type_name(type)}, {"nativeType", native_type_name(type)}});
  return listed;
}

http_response answer_statement(const query_start& start) {
  json answer = json::object{{"queryId", start.query_id},
                             {"state", "ACCEPTED"},
                             {"createdAt", iso_time_string(current_millis())},
                             {"durationMs", -1}};
  if (!start.target_table)
    answer.set("schema", statement_schema(start.columns));
  return json_response(answer);
}

void submit_statement(engine& node, const http_request& request,
                      const std::shared_ptr<http_responder>& responder) {
  auto read = read_sql_call(request);
  if (auto* refusal = std::get_if<http_response>(&read))
    return responder->reply(std::move(*refusal));
  sql_request& wanted = std::get<sql_call>(read).request;
  const auto mode = wanted.context.find("executionMode");
  if (mode == wanted.context.end() || !mode->second.is_text() || lower_case(mode->second.text()) != "async")
    throw query_error{error_category::invalid_input, "The context must set [executionMode] to [ASYNC]."}.hint(
        "Post to /druid/v2/sql to wait for the result.");
  submit_task(node, std::move(wanted), answer_statement, responder);
}

/// The rows lie in one file, so a page's size is its share of that.
json describe_pages(uint64_t rows, uint64_t bytes, uint64_t page_rows) {
  json::array pages;
  for (uint64_t first = 0; first < rows || pages.empty(); first += page_rows) {
    const uint64_t count = std::min(page_rows, rows - first);
    const double share = rows == 0 ? 0 : static_cast<double>(count) / static_cast<double>(rows);
    pages.emplace_back(
        json::object{{"id", pages.size()},
                     {"numRows", count},
                     {"sizeInBytes", static_cast<uint64_t>(share * static_cast<double>(bytes))}});
  }
  return pages;
}

json describe_result(catalog& tables, const task_record& task, const std::optional<result_layout>& layout) {
  constexpr uint64_t sample_rows = 100;
  json result = json::object{{"numTotalRows", task.rows_written}, {"dataSource", task.table}};
  if (const std::optional<uint64_t> bytes = layout ? find_result_bytes(tables, task) : std::nullopt)
    result.set("totalSizeInBytes", *bytes)
        .set("sampleRecords", first_result_rows(tables, task, *layout, sample_rows))
        .set("pages", describe_pages(task.rows_written, *bytes, rows_per_page(*layout, task.rows_written)));
  return result;
}

http_response show_statement(engine& node, const http_request& request) {
  const task_record task = named_task(node, request);
  const std::optional<result_layout> layout = find_result_layout(node.tables(), task.id);
  json answer = json::object{{"queryId", task.id},
                             {"state", name_of(task.state)},
                             {"createdAt", iso_time_string(task.created_time)},
                             {"durationMs", task.end_time ? *task.end_time - task.created_time : -1}};
  if (layout)
    answer.set("schema", statement_schema(layout->columns));
  if (task.error)
    answer.set("errorDetails", error_body(*task.error));
  if (task.state == task_state::success)
    answer.set("result", describe_result(node.tables(), task, layout));
  if (request.has_flag("detail")) {
    const json report = stage_by_stage_report(report_of_task(task, node.find_task_report(task.id)));
    const json& payload = report.at("multiStageQuery").at("payload");
    answer.set("stages", payload.at("stages"))
        .set("counters", payload.at("counters"))
        .set("warnings", json::array{});
  }
  return json_response(answer);
}

http_response cancel_statement(engine& node, const http_request& request) {
  return {.status = stop_task(node, request) ? 202U : 200U};
}

} // namespace

void add_statement_routes(router& routes, engine& node) {
  const std::string path = "/druid/v2/sql/statements";
  routes.add("POST", path, access_role::reader,
             streaming_handler{std::bind_front(submit_statement, std::ref(node))});
  routes.add("GET", path + "/enabled", access_role::reader,
             always_answering(json_response(json::object{{"enabled", true}})));
  routes.add("GET", path + "/{id}", access_role::reader, handler_on(node, show_statement));
  routes.add("GET", path + "/{id}/results", access_role::reader,
             streaming_handler{std::bind_front(send_stored_result, std::ref(node))});
  routes.add("DELETE", path + "/{id}", access_role::reader, handler_on(node, cancel_statement));
}

} // namespace volley
