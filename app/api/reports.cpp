#include "app/api/reports.hpp"

#include "actors/report_json.hpp"
#include "app/api/native_tasks.hpp"
#include "app/http/error_body.hpp"
#include "runtime/time/iso8601.hpp"

namespace volley {

json query_summary(const query_report& query) {
  return json::object{{"engine", query.engine},
                      {"sqlQueryId", query.sql_query_id},
                      {"dartQueryId", query.query_id},
                      {"sql", query.sql},
                      {"controllerHost", query.broker},
                      {"authenticator", query.user.empty() ? "allowAll" : "basic"},
                      {"identity", query.user.empty() ? "allowAll" : query.user},
                      {"startTime", iso_time_string(query.start_time)},
                      {"state", name_of(query.state)}};
}

json task_status(const task_record& task) {
  return json::object{{"id", task.id},
                      {"groupId", task.id},
                      {"type", task_type(task)},
                      {"createdTime", iso_time_string(task.created_time)},
                      {"queueInsertionTime", iso_time_string(task.created_time)},
                      {"statusCode", name_of(task.state)},
                      {"status", name_of(task.state)},
                      {"runnerStatusCode", task.state == task_state::running ? "RUNNING" : "NONE"},
                      {"duration", task.end_time ? *task.end_time - task.created_time : -1},
                      {"location", json::object{{"host", nullptr}, {"port", -1}, {"tlsPort", -1}}},
                      {"dataSource", task.table},
                      {"errorMsg", task.error ? json{error_message(*task.error)} : json{}},
                      {"rowsRead", task.rows_read},
                      {"rowsWritten", task.rows_written}};
}

json stage_by_stage_report(const query_report& query) {
  return multi_stage_report(query, query.error ? error_body(*query.error) : json{});
}

query_report report_of_task(const task_record& task, std::optional<query_report> known) {
  const query_state ended = task.state == task_state::success ? query_state::success : query_state::failed;
  query_report report = std::move(known).value_or(query_report{});
  report.query_id = task.id;
  report.state = task.state == task_state::running ? query_state::running : ended;
  report.start_time = task.created_time;
  report.end_time = task.end_time;
  report.source_rows = std::max(report.source_rows, task.rows_read);
  report.result_rows = task.rows_written;
  report.error = task.error;
  return report;
}

} // namespace volley
