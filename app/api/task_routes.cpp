#include "app/api/metrics.hpp"
#include "app/api/native_tasks.hpp"
#include "app/api/reports.hpp"
#include "app/api/routes.hpp"
#include "app/api/sql_call.hpp"
#include "app/http/error_body.hpp"
#include "app/log/log.hpp"
#include "runtime/text/numbers.hpp"

namespace volley {
namespace {

/// Answers as soon as the task has started or been refused. The task then runs on by itself.
class task_submission final : public query_listener {
public:
  explicit task_submission(std::shared_ptr<http_responder> responder, bool is_native = false)
      : responder_{std::move(responder)}, is_native_{is_native} {}

  void on_start(const query_start& start) override {
    task_id_ = start.query_id;
    table_ = start.target_table.value_or("");
    responder_->reply(is_native_
                          ? json_response(json::object{{"task", task_id_}})
                          : json_response(json::object{{"taskId", task_id_}, {"state", "RUNNING"}}, 202));
  }

  void on_rows(shared_array<char> /*text*/, size_t /*rows*/) override {}

  void on_end(uint64_t rows) override {
    log_info(fmt::format("Task [{}] wrote [{}] rows to table [{}].", task_id_, rows, table_));
  }

  void on_error(const query_error& error) override {
    if (task_id_.empty())
      responder_->reply(
          json_response(error_body(error).set("state", "FAILED"), http_status_of(error.category())));
    else
      log_warning(fmt::format("Task [{}] on table [{}] failed: {}", task_id_, table_, error_message(error)));
  }

private:
  std::shared_ptr<http_responder> responder_;
  bool is_native_;
  std::string task_id_;
  std::string table_;
};

void submit_task(engine& node, const http_request& request,
                 const std::shared_ptr<http_responder>& responder) {
  auto read = read_sql_call(request);
  if (auto* refusal = std::get_if<http_response>(&read))
    return responder->reply(std::move(*refusal));
  node.submit(std::move(std::get<sql_call>(read).request),
              measured("task", std::make_shared<task_submission>(responder)), statements::ingestions,
              requester_of(request.user));
}

void submit_spec(engine& node, const http_request& request,
                 const std::shared_ptr<http_responder>& responder) {
  if (!json::parse(request.body, "The task").is_object())
    throw query_error{error_category::invalid_input, "The task must be a JSON object."};
  node.submit({.text = request.body}, measured("task", std::make_shared<task_submission>(responder, true)),
              statements::ingestions, requester_of(request.user));
}

task_record named_task(engine& node, const http_request& request) {
  const std::string& id = request.path_parameters.at("id");
  std::optional<task_record> task = node.find_task(id);
  if (!task)
    throw query_error{error_category::not_found, "There is no task with the id [{}].", id};
  return std::move(*task);
}

http_response show_task_status(engine& node, const http_request& request) {
  const task_record task = named_task(node, request);
  return json_response(json::object{{"task", task.id}, {"status", task_status(task)}});
}

http_response show_payload(engine& node, const http_request& request) {
  const task_record task = named_task(node, request);
  return json_response(json::object{{"task", task.id}, {"payload", task_payload(task)}});
}

http_response show_reports(engine& node, const http_request& request) {
  const task_record task = named_task(node, request);
  if (is_native(task))
    return json_response(native_report(task));
  query_report report = report_without_stages(task);
  if (std::optional<query_report> known = node.find_task_report(task.id)) {
    report.stages = std::move(known->stages);
    report.peak_concurrent_stages = known->peak_concurrent_stages;
    report.retries = known->retries;
  }
  return json_response(stage_by_stage_report(report));
}

http_response shut_down(engine& node, const http_request& request) {
  const std::string id = named_task(node, request).id;
  if (!node.shut_down_task(id) && named_task(node, request).state == task_state::running)
    throw query_error{error_category::conflict, "Task [{}] runs in another process.", id}.hint(
        "Stop it there, with Ctrl-C or that server's shutdown call.");
  return json_response(json::object{{"task", id}});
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
             streaming_handler{std::bind_front(submit_task, std::ref(node))});
  routes.add("GET", "/druid/v2/sql/task/enabled", access_role::reader,
             always_answering(json_response(json::object{{"enabled", true}})));
  routes.add("POST", "/druid/indexer/v1/task", access_role::writer,
             streaming_handler{std::bind_front(submit_spec, std::ref(node))});
  routes.add("GET", "/druid/indexer/v1/task/{id}", access_role::writer, handler_on(node, show_payload));
  routes.add("GET", "/druid/indexer/v1/task/{id}/status", access_role::writer,
             handler_on(node, show_task_status));
  routes.add("GET", "/druid/indexer/v1/task/{id}/reports", access_role::writer,
             handler_on(node, show_reports));
  routes.add("POST", "/druid/indexer/v1/task/{id}/shutdown", access_role::writer,
             handler_on(node, shut_down));
  for (const std::string state : {"", "running", "complete", "pending", "waiting"})
    routes.add("GET", "/druid/indexer/v1/" + (state.empty() ? "tasks" : state + "Tasks"), access_role::writer,
               plain_handler{
                   [&node, state](const http_request& request) { return list_tasks(node, request, state); }});
}

} // namespace volley
