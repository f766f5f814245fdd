#include "app/api/reports.hpp"

#include "app/api/native_tasks.hpp"
#include "app/http/error_body.hpp"
#include "runtime/time/iso8601.hpp"

namespace volley {
namespace {

int64_t duration_millis(int64_t start, std::optional<int64_t> end) {
  return end ? *end - start : -1;
}

std::string_view phase_name(stage_phase phase) {
  switch (phase) {
  case stage_phase::waiting:
    return "NEW";
  case stage_phase::running:
    return "READING_INPUT";
  case stage_phase::failed:
    return "FAILED";
  default:
    return "FINISHED";
  }
}

std::string_view status_name(query_state state) {
  if (state == query_state::accepted || state == query_state::running)
    return "RUNNING";
  return state == query_state::success ? "SUCCESS" : "FAILED";
}

json status_of(const query_report& query) {
  json status = json::object{{"status", status_name(query.state)},
                             {"startTime", iso_time_string(query.start_time)},
                             {"durationMs", duration_millis(query.start_time, query.end_time)},
                             {"workers", json::object{}},
                             {"pendingTasks", 0},
                             {"runningTasks", query.end_time ? 0 : 1},
                             {"rowsRead", query.source_rows},
                             {"rowsWritten", query.result_rows},
                             {"peakConcurrentStages", query.peak_concurrent_stages},
                             {"retries", query.retries}};
  if (query.error) {
    json error = error_body(*query.error);
    status.set("errorReport", json::object{{"taskId", query.query_id}, {"error", std::move(error)}});
  }
  return status;
}

json stage_entry(const stage_report& stage, size_t number) {
  json::array inputs;
  for (const uint32_t input : stage.inputs)
    inputs.emplace_back(json::object{{"type", "stage"}, {"stage", input}});
  json entry =
      json::object{{"stageNumber", number},
                   {"definition", json::object{{"input", inputs}, {"description", stage.description}}},
                   {"phase", phase_name(stage.phase)},
                   {"workerCount", stage.workers},
                   {"partitionCount", stage.partitions}};
  if (stage.start_time)
    entry.set("startTime", iso_time_string(*stage.start_time))
        .set("duration", duration_millis(*stage.start_time, stage.end_time));
  return entry;
}

/// The engine sums a stage's counters over its workers, so they all stand under the first.
json stage_counters(const stage_report& stage) {
  const json input = json::object{{"type", "channel"}, {"rows", json::array{stage.rows_read}}};
  const json output = json::object{{"type", "channel"},
                                   {"rows", json::array{stage.rows_written}},
                                   {"bytes", json::array{stage.bytes_written}},
                                   {"spilledBytes", json::array{stage.bytes_spilled}},
                                   {"networkBytes", json::array{stage.bytes_sent_away}}};
  return json::object{{"0", json::object{{"input0", input}, {"output", output}}}};
}

} // namespace

json query_summary(const query_report& query) {
  return json::object{{"engine", query.engine},         {"sqlQueryId", query.sql_query_id},
                      {"dartQueryId", query.query_id},  {"sql", query.sql},
                      {"controllerHost", query.broker}, {"authenticator", "allowAll"},
                      {"identity", "allowAll"},         {"startTime", iso_time_string(query.start_time)},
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
                      {"duration", duration_millis(task.created_time, task.end_time)},
                      {"location", json::object{{"host", nullptr}, {"port", -1}, {"tlsPort", -1}}},
                      {"dataSource", task.table},
                      {"errorMsg", task.error ? json{error_message(*task.error)} : json{}},
                      {"rowsRead", task.rows_read},
                      {"rowsWritten", task.rows_written}};
}

json stage_by_stage_report(const query_report& query) {
  json::array stages;
  json::object counters;
  for (size_t number = 0; number < query.stages.size(); ++number) {
    stages.push_back(stage_entry(query.stages[number], number));
    counters.push_back({std::to_string(number), stage_counters(query.stages[number])});
  }
  const json payload = json::object{{"status", status_of(query)}, {"stages", stages}, {"counters", counters}};
  const json report =
      json::object{{"type", "multiStageQuery"}, {"taskId", query.query_id}, {"payload", payload}};
  return json::object{{"multiStageQuery", report}};
}

query_report report_without_stages(const task_record& task) {
  const query_state ended = task.state == task_state::success ? query_state::success : query_state::failed;
  return {.query_id = task.id,
          .state = task.state == task_state::running ? query_state::running : ended,
          .start_time = task.created_time,
          .end_time = task.end_time,
          .source_rows = task.rows_read,
          .result_rows = task.rows_written,
          .error = task.error};
}

} // namespace volley
