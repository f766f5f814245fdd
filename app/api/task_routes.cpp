#include "app/api/native_tasks.hpp"
#include "app/api/reports.hpp"
#include "app/api/routes.hpp"
#include "app/api/sql_call.hpp"
#include "app/api/statement_results.hpp"
#include "app/api/task_submission.hpp"
#include "app/http/error_body.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/time/iso8601.hpp"

namespace volley {
namespace {

http_response answer_sql_task(const query_start& start) {
  return json_response(json::object{{"taskId", start.query_id}, {"state", "RUNNING"}}, 202);
}

http_response answer_spec(const std::string& task_id) {
  return json_response(json::object{{"task", task_id}});
}

void submit_sql_task(engine& node, const http_request& request,
                     const std::shared_ptr<http_responder>& responder) {
  auto read = read_sql_call(request);
  if (auto* refusal = std::get_if<http_response>(&read))
    return responder->reply(std::move(*refusal));
  submit_task(node, std::move(std::get<sql_call>(read).request), answer_sql_task, responder);
}

void submit_spec(engine& node, const http_request& request,
                 const std::shared_ptr<http_responder>& responder) {
  const json spec = request.json_body();
  if (!spec.is_object())
    throw query_error{error_category::invalid_input, "The task must be a JSON object."};
  const std::string id = id_for_spec(spec);
  if (spec.at("type") != "kill")
    return submit_task(
        node, {.text = request.body}, [](const query_start& start) { return answer_spec(start.query_id); },
        responder, id);
  if (request.user.role < access_role::admin)
    throw query_error{error_category::forbidden, "Only an admin may kill segments."};
  node.run_in_background([&node, id, spec, responder] {
    try {
      run_kill_task(node.tables(), id, spec);
      node.look_after_tables();
      responder->reply(answer_spec(id));
    } catch (...) {
      responder->reply(error_response(current_error()));
    }
  });
}

http_response show_task_status(engine& node, const http_request& request) {
  const task_record task = named_task(node, request);
  return json_response(json::object{{"task", task.id}, {"status", task_status(task)}});
}

http_response show_payload(engine& node, const http_request& request) {
  const task_record task = named_task(node, request);
  return json_response(json::object{{"task", task.id}, {"payload", task_payload(task)}});
}

json reported_results(catalog& tables, const task_record& task, const result_layout& layout) {
  constexpr uint64_t most_rows = 3000;
  json::array signature;
  json::array sql_types;
  for (const auto& [name, type] : layout.columns) {
    signature.emplace_back(json::object{{"name", name}, {"type", native_type_name(type)}});
    sql_types.emplace_back(result_sql_type_name(type));
  }
  return json::object{{"signature", signature},
                      {"sqlTypeNames", sql_types},
                      {"results", first_result_rows(tables, task, layout, most_rows)},
                      {"resultsTruncated", task.rows_written > most_rows}};
}

http_response show_reports(engine& node, const http_request& request) {
  const task_record task = named_task(node, request);
  if (is_native(task))
    return json_response(native_report(task));
  json report = stage_by_stage_report(report_of_task(task, node.find_task_report(task.id)));
  const std::optional<result_layout> layout = find_result_layout(node.tables(), task.id);
  if (!layout || task.state != task_state::success || !find_result_bytes(node.tables(), task))
    return json_response(report);
  json inner = report.at("multiStageQuery");
  inner.set("payload",
            json(inner.at("payload")).set("results", reported_results(node.tables(), task, *layout)));
  return json_response(report.set("multiStageQuery", std::move(inner)));
}

http_response show_log(engine& node, const http_request& request) {
  const task_record task = named_task(node, request);
  std::string log =
      fmt::format("{} Started on table [{}].\n", iso_time_string(task.created_time), task.table);
  if (task.end_time)
    log += fmt::format("{} {} after reading [{}] rows and writing [{}].\n", iso_time_string(*task.end_time),
                       name_of(task.state), task.rows_read, task.rows_written);
  if (task.error)
    log += error_message(*task.error) + "\n";
  return {.headers = {{"Content-Type", "text/plain; charset=UTF-8"}}, .body = std::move(log)};
}

http_response shut_down(engine& node, const http_request& request) {
  stop_task(node, request);
  return answer_spec(request.path_parameters.at("id"));
}

/// A task that waits for a slot already counts as running, so none is ever pending or waiting.
http_response list_tasks(engine& node, const http_request& request, std::string_view default_state) {
  const std::string state = lower_case(request.parameter_or("state", default_state));
  if (!state.empty() && state != "running" && state != "complete" && state != "pending" && state != "waiting")
    throw query_error{error_category::invalid_input, "There is no task state [{}].", state}.hint(
        "Ask for running, complete, pending or waiting.");
  const std::string table = request.parameter_or("datasource", "");
  const std::string most = request.parameter_or("max", "");
  int64_t complete_left = most.empty() ? INT64_MAX : parse_integer(most).value_or(-1);
  if (complete_left < 0)
    throw query_error{error_category::invalid_input, "Parameter [max] must be a count, not [{}].", most};

  json::array listed;
  const std::string type = request.parameter_or("type", "");
  for (const task_record& task : node.tasks()) {
    const bool is_running = task.state == task_state::running;
    if ((state.empty() || state == (is_running ? "running" : "complete")) &&
        (table.empty() || table == task.table) && (type.empty() || type == task_type(task)) &&
        (is_running || complete_left-- > 0))
      listed.push_back(task_status(task));
  }
  return json_response(listed);
}

} // namespace

void add_task_routes(router& routes, engine& node) {
  routes.add("POST", "/druid/v2/sql/task", access_role::writer,
             streaming_handler{std::bind_front(submit_sql_task, std::ref(node))});
  routes.add("GET", "/druid/v2/sql/task/enabled", access_role::reader,
             always_answering(json_response(json::object{{"enabled", true}})));
  routes.add("POST", "/druid/indexer/v1/task", access_role::writer,
             streaming_handler{std::bind_front(submit_spec, std::ref(node))});
  routes.add("GET", "/druid/indexer/v1/task/{id}", access_role::writer, handler_on(node, show_payload));
  routes.add("GET", "/druid/indexer/v1/task/{id}/status", access_role::writer,
             handler_on(node, show_task_status));
  routes.add("GET", "/druid/indexer/v1/task/{id}/reports", access_role::writer,
             handler_on(node, show_reports));
  routes.add("GET", "/druid/indexer/v1/task/{id}/log", access_role::writer, handler_on(node, show_log));
  routes.add("POST", "/druid/indexer/v1/task/{id}/shutdown", access_role::writer,
             handler_on(node, shut_down));
  for (const std::string state : {"", "running", "complete", "pending", "waiting"})
    routes.add("GET", "/druid/indexer/v1/" + (state.empty() ? "tasks" : state + "Tasks"), access_role::writer,
               plain_handler{
                   [&node, state](const http_request& request) { return list_tasks(node, request, state); }});
}

} // namespace volley
