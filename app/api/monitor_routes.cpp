#include "app/api/metrics.hpp"
#include "app/api/routes.hpp"
#include "app/http/error_body.hpp"
#include "app/terminal/display_text.hpp"
#include "runtime/catalog/stamps.hpp"

#include <algorithm>
#include <array>

namespace volley {
namespace {

constexpr size_t finished_queries_shown = 10;
constexpr size_t sql_bytes_shown = 4096;

int64_t millis_since(int64_t start, std::optional<int64_t> end, int64_t now) {
  return std::max<int64_t>(end.value_or(now) - start, 0);
}

json node_entry(const node_report& node) {
  return json::object{{"name", node.name},
                      {"role", name_of(node.role)},
                      {"state", name_of(node.state)},
                      {"problem", node.problem},
                      {"httpPort", node.http_port},
                      {"startTime", node.start_time},
                      {"threads", node.threads},
                      {"memoryLimitBytes", node.memory_limit_bytes},
                      {"memoryUsedBytes", node.memory_used_bytes},
                      {"spillUsedBytes", node.spill_used_bytes},
                      {"slots", node.slots},
                      {"runningQueries", node.running_queries},
                      {"waitingQueries", node.waiting_queries},
                      {"actors", node.actors}};
}

/// What stages and partitions both count.
json with_counters(json entry, const auto& report) {
  return entry.set("rowsRead", report.rows_read)
      .set("rowsWritten", report.rows_written)
      .set("bytesWritten", report.bytes_written)
      .set("bytesSpilled", report.bytes_spilled)
      .set("bytesSentAway", report.bytes_sent_away);
}

json partition_entry(const partition_report& partition) {
  return with_counters(json::object{{"worker", partition.worker},
                                    {"state", name_of(partition.activity)},
                                    {"mailboxDepth", partition.mailbox_depth},
                                    {"creditBytes", partition.unacknowledged_bytes},
                                    {"heldBytes", partition.held_bytes}},
                       partition);
}

std::string_view state_of(const stage_report& stage) {
  constexpr std::array names{"waiting", "running", "finished", "stopped", "failed"};
  return names.at(static_cast<size_t>(stage.phase));
}

json stage_entry(const stage_report& stage, int64_t now) {
  json::array partitions;
  for (const partition_report& partition : stage.actors)
    partitions.push_back(partition_entry(partition));
  return with_counters(
      json::object{{"description", stage.description},
                   {"inputs", json::array(stage.inputs.begin(), stage.inputs.end())},
                   {"state", state_of(stage)},
                   {"workers", stage.workers},
                   {"millis", millis_since(stage.start_time.value_or(now), stage.end_time, now)},
                   {"partitions", partitions}},
      stage);
}

json query_entry(const query_report& query, int64_t now) {
  json::array stages;
  for (const stage_report& stage : query.stages)
    stages.push_back(stage_entry(stage, now));
  return json::object{{"id", query.query_id},
                      {"sqlQueryId", query.sql_query_id},
                      {"sql", whole_characters(query.sql, sql_bytes_shown)},
                      {"user", query.user},
                      {"broker", query.broker},
                      {"isTask", query.is_task},
                      {"isCached", query.is_cached},
                      {"lane", query.lane},
                      {"priority", query.priority},
                      {"state", lower_case(name_of(query.state))},
                      {"isOver", query.end_time.has_value()},
                      {"startTime", query.start_time},
                      {"millis", millis_since(query.start_time, query.end_time, now)},
                      {"rowsRead", query.source_rows},
                      {"rowsWritten", query.result_rows},
                      {"retries", query.retries},
                      {"error", query.error ? json{error_message(*query.error)} : json{}},
                      {"stages", stages}};
}

/// What runs or waits, oldest first, and then what finished last.
std::vector<query_report> queries_to_show(engine& node, const http_request& request) {
  const std::string only_id = request.parameter_or("sqlQueryId", "");
  std::vector<query_report> queries = visible_queries(node, request);
  if (!only_id.empty())
    std::erase_if(queries, [&](const query_report& query) { return query.sql_query_id != only_id; });
  std::sort(queries.begin(), queries.end(), [](const query_report& left, const query_report& right) {
    return std::pair{left.end_time.value_or(INT64_MAX), -left.start_time} >
           std::pair{right.end_time.value_or(INT64_MAX), -right.start_time};
  });
  const size_t live =
      std::count_if(queries.begin(), queries.end(), [](const auto& query) { return !query.end_time; });
  queries.resize(std::min(queries.size(), live + finished_queries_shown));
  return queries;
}

http_response show_monitor(engine& node, const http_request& request) {
  json::array nodes;
  for (const node_report& peer : node.nodes())
    nodes.push_back(node_entry(peer));
  const std::vector<query_report> reports = queries_to_show(node, request);
  const int64_t now = current_millis();
  json::array queries;
  for (const query_report& query : reports)
    queries.push_back(query_entry(query, now));
  return json_response(json::object{{"time", now}, {"nodes", nodes}, {"queries", queries}});
}

http_response show_metrics(engine& node, const http_request& /*request*/) {
  return {.headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
          .body = metrics_text(node)};
}

} // namespace

void add_monitor_routes(router& routes, engine& node) {
  routes.add("GET", "/volley/v1/monitor", access_role::reader, handler_on(node, show_monitor));
  routes.add("GET", "/metrics", access_role::reader, handler_on(node, show_metrics));
}

} // namespace volley
