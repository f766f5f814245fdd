#include "actors/report_json.hpp"

#include "runtime/time/iso8601.hpp"

#include <algorithm>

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

json status_of(const query_report& query, const json& error) {
  json status = json::object{{"status", status_name(query.state)},
                             {"startTime", iso_time_string(query.start_time)},
                             {"durationMs", duration_millis(query.start_time, query.end_time)},
                             {"workers", json::object{}},
                             {"pendingTasks", 0},
                             {"runningTasks", query.end_time ? 0 : 1},
                             {"rowsRead", query.source_rows},
                             {"rowsWritten", query.result_rows},
                             {"peakConcurrentStages", query.peak_concurrent_stages},
                             {"retries", query.retries},
                             {"fromResultCache", query.is_cached}};
  if (!error.is_null())
    status.set("errorReport", json::object{{"taskId", query.query_id}, {"error", error}});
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

/// Each counter has an element for each of the worker's partitions.
json worker_counters(std::span<const partition_report> partitions) {
  const auto listed = [&](uint64_t partition_report::* counter) {
    json::array counts;
    for (const partition_report& partition : partitions)
      counts.emplace_back(partition.*counter);
    return counts;
  };
  const json input = json::object{{"type", "channel"}, {"rows", listed(&partition_report::rows_read)}};
  const json output = json::object{{"type", "channel"},
                                   {"rows", listed(&partition_report::rows_written)},
                                   {"bytes", listed(&partition_report::bytes_written)},
                                   {"spilledBytes", listed(&partition_report::bytes_spilled)},
                                   {"networkBytes", listed(&partition_report::bytes_sent_away)}};
  return json::object{{"input0", input}, {"output", output}};
}

/// By the worker's number. A stage that has not reported yet has none.
json stage_counters(const stage_report& stage) {
  json::object workers;
  for (std::span rest{stage.actors}; !rest.empty();) {
    const size_t count = std::min<size_t>(rest.size(), stage.partitions / stage.workers);
    workers.push_back({std::to_string(workers.size()), worker_counters(rest.first(count))});
    rest = rest.subspan(count);
  }
  return workers;
}

} // namespace

json multi_stage_report(const query_report& query, const json& error, const json& results) {
  json::array stages;
  json::object counters;
  for (size_t number = 0; number < query.stages.size(); ++number) {
    stages.push_back(stage_entry(query.stages[number], number));
    counters.push_back({std::to_string(number), stage_counters(query.stages[number])});
  }
  json payload =
      json::object{{"status", status_of(query, error)}, {"stages", stages}, {"counters", counters}};
  if (!results.is_null())
    payload.set("results", results);
  const json report =
      json::object{{"type", "multiStageQuery"}, {"taskId", query.query_id}, {"payload", payload}};
  return json::object{{"multiStageQuery", report}};
}

} // namespace volley
