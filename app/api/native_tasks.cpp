#include "app/api/native_tasks.hpp"

#include "app/http/error_body.hpp"
#include "sql/ingestion/ingestion_spec.hpp"

namespace volley {

bool is_native(const task_record& task) {
  return native::is_spec(task.sql);
}

std::string task_type(const task_record& task) {
  return is_native(task) ? json::parse(task.sql).at("type").text() : "query_controller";
}

json task_payload(const task_record& task) {
  json payload = is_native(task) ? native::with_defaults(json::parse(task.sql))
                                 : json::object{{"type", task_type(task)}, {"sqlQuery", task.sql}};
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
