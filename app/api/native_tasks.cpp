#include "app/api/native_tasks.hpp"

#include "app/http/error_body.hpp"
#include "runtime/catalog/segment_states.hpp"
#include "runtime/catalog/table_name.hpp"
#include "runtime/time/iso8601.hpp"
#include "sql/ingestion/ingestion_spec.hpp"

namespace volley {

bool is_native(const task_record& task) {
  return native::is_spec(task.sql);
}

std::string task_type(const task_record& task) {
  return native::task_type_of(task.sql);
}

std::string id_for_spec(const json& spec) {
  if (spec.find("id") == nullptr)
    return "task-" + make_unique_id();
  const std::string& id = spec.at("id").text();
  try {
    check_table_name(id);
  } catch (const query_error& error) {
    throw query_error{error.category(), "[{}] cannot be the id of a task.", id}.hint("{}", error.hint_text());
  }
  return id;
}

void run_kill_task(catalog& tables, const std::string& task_id, const json& spec) {
  if (spec.find("versions") != nullptr || spec.find("limit") != nullptr ||
      spec.find("maxUsedStatusLastUpdatedTime") != nullptr)
    throw query_error{error_category::unsupported, "A kill task can choose segments only by [interval]."};
  const time_interval times = parse_interval(spec.at("interval").text());
  const publication outcome{
      .task_id = task_id, .table = spec.at("dataSource").text(), .folder = make_unique_id()};
  check_table_name(outcome.table);
  tables.begin_task(
      {.id = task_id, .table = outcome.table, .sql = spec.to_string(), .created_time = tables.now()},
      {.folder = outcome.folder});
  try {
    kill_segments(tables, outcome.table, segments_inside(times));
  } catch (...) {
    return tables.fail_task(outcome, current_error());
  }
  tables.publish(outcome);
}

json task_payload(const task_record& task) {
  json payload = is_native(task) ? json::parse(task.sql)
                                 : json::object{{"type", task_type(task)}, {"sqlQuery", task.sql}};
  if (payload.find("spec") != nullptr && payload.at("type") != "kill")
    payload = native::with_defaults(payload);
  return payload.set("id", task.id).set("dataSource", task.table);
}

json native_report(const task_record& task) {
  const json row_counts = json::object{{"processed", task.rows_read}};
  const json payload =
      json::object{{"ingestionState", task.state == task_state::success ? "COMPLETED" : "BUILD_SEGMENTS"},
                   {"unparseableEvents", json::object{}},
                   {"rowStats", json::object{{"buildSegments", row_counts}}},
                   {"errorMsg", task.error ? json{error_message(*task.error)} : json{}}};
  constexpr const char* type = "ingestionStatsAndErrors";
  return json::object{{type, json::object{{"type", type}, {"taskId", task.id}, {"payload", payload}}}};
}

} // namespace volley
