#include "actors/system_tables.hpp"

#include "runtime/catalog/catalog.hpp"
#include "runtime/json/json.hpp"
#include "runtime/realtime/supervisors.hpp"
#include "runtime/storage/json_leaves.hpp"
#include "runtime/time/iso8601.hpp"
#include "sql/ingestion/ingestion_spec.hpp"

namespace volley {
namespace {

using row_list = std::vector<value::list>;

constexpr int64_t yes = 1;
constexpr int64_t no = 0;
constexpr int64_t no_port = -1;

/// A name that ends with `#` is a BIGINT, and any other a VARCHAR.
std::vector<field> columns_named(std::initializer_list<std::string_view> names) {
  std::vector<field> columns;
  for (const std::string_view name : names)
    columns.push_back({std::string{name.substr(0, name.find('#'))},
                       name.ends_with('#') ? type_kind::bigint : type_kind::text});
  return columns;
}

value number(uint64_t count) {
  return static_cast<int64_t>(count);
}

value::list describe_segment(const std::string& table_name, const segment_record& segment) {
  const segment_summary& summary = segment.summary();
  const std::string chunk = interval_string(summary.interval);
  json dimensions = json::array{};
  for (const column_summary& stored : summary.columns)
    if (stored.name != time_column && !json_leaves::is_hidden(stored.name))
      dimensions.push_back(stored.name);
  const json shard = json::object{{"type", "numbered"}, {"partitionNum", segment.ordinal}, {"partitions", 0}};
  return {segment.id(table_name),
          table_name,
          chunk.substr(0, chunk.find('/')),
          chunk.substr(chunk.find('/') + 1),
          number(summary.file_bytes),
          iso_time_string(segment.published_time),
          segment.ordinal,
          yes,
          number(summary.rows),
          yes,
          segment.is_realtime ? no : yes,
          yes,
          segment.is_realtime ? yes : no,
          no,
          shard.to_string(),
          dimensions.to_string(),
          "[]",
          value{},
          value{},
          yes};
}

row_list list_segments(engine& node) {
  row_list rows;
  const auto snapshot = node.tables().snapshot();
  for (const std::string& table_name : snapshot->table_names())
    for (const segment_record& segment : *snapshot->segments_of(table_name))
      rows.push_back(describe_segment(table_name, segment));
  return rows;
}

/// A node with the role `all` is listed as a broker and as a historical.
row_list list_servers(engine& node) {
  row_list rows;
  for (const node_report& server : node.nodes()) {
    if (server.state != node_state::live && server.state != node_state::draining)
      continue;
    const std::string host = server.name.substr(0, server.name.rfind(':'));
    const json labels = json::object{{"node", server.name}, {"state", name_of(server.state)}};
    for (const node_role role : {node_role::broker, node_role::historical})
      if (server.role == role || server.role == node_role::all)
        rows.push_back({fmt::format("{}:{}", host, server.http_port), host, int64_t{server.http_port},
                        no_port, std::string{name_of(role)}, "_default_tier", value{}, value{}, value{},
                        iso_time_string(server.start_time), value{}, value{}, labels.to_string(),
                        number(server.threads), number(server.memory_limit_bytes)});
  }
  return rows;
}

row_list list_tasks(engine& node) {
  row_list rows;
  for (const task_record& task : node.tasks()) {
    const std::string created = iso_time_string(task.created_time);
    rows.push_back({task.id, task.id, native::task_type_of(task.sql), task.table, created, created,
                    std::string{name_of(task.state)}, task.end_time ? "NONE" : "RUNNING",
                    task.end_time ? *task.end_time - task.created_time : int64_t{-1}, value{}, value{},
                    no_port, no_port, task.error ? value{task.error->describe()} : value{}});
  }
  return rows;
}

row_list list_supervisors(engine& node) {
  row_list rows;
  for (const auto& [id, spec] : read_supervisors(node.tables())) {
    const supervisor_health health = health_of(spec, read_supervisor_state(node.tables(), id));
    rows.push_back({id, table_of_supervisor(spec), health.state, health.state, health.is_healthy ? yes : no,
                    "kafka", topic_of_supervisor(spec), health.is_suspended ? yes : no,
                    without_password(spec).to_string()});
  }
  return rows;
}

row_list list_queries(engine& node) {
  row_list rows;
  for (const query_report& query : node.queries(query_scope::cluster)) {
    const json info =
        json::object{{"sqlQueryId", query.sql_query_id},
                     {"sql", query.sql},
                     {"identity", query.user},
                     {"controllerHost", query.broker},
                     {"startTime", iso_time_string(query.start_time)},
                     {"durationMs", query.end_time.value_or(current_millis()) - query.start_time},
                     {"lane", query.lane},
                     {"priority", query.priority},
                     {"resultRows", query.result_rows}};
    rows.push_back({query.query_id, query.engine, std::string{name_of(query.state)}, info.to_string()});
  }
  return rows;
}

} // namespace

std::vector<system_table> make_system_tables(engine& node) {
  const auto rows_of = [&node](row_list (*list)(engine&)) { return [&node, list] { return list(node); }; };
  return {{"segments",
           columns_named({"segment_id",
                          "datasource",
                          "start",
                          "end",
                          "size#",
                          "version",
                          "partition_num#",
                          "num_replicas#",
                          "num_rows#",
                          "is_active#",
                          "is_published#",
                          "is_available#",
                          "is_realtime#",
                          "is_overshadowed#",
                          "shard_spec",
                          "dimensions",
                          "metrics",
                          "projections",
                          "last_compaction_state",
                          "replication_factor#"}),
           rows_of(list_segments)},
          {"servers",
           columns_named({"server", "host", "plaintext_port#", "tls_port#", "server_type", "tier",
                          "curr_size#", "max_size#", "is_leader#", "start_time", "version", "build_revision",
                          "labels", "available_processors#", "total_memory#"}),
           rows_of(list_servers)},
          {"tasks",
           columns_named({"task_id", "group_id", "type", "datasource", "created_time", "queue_insertion_time",
                          "status", "runner_status", "duration#", "location", "host", "plaintext_port#",
                          "tls_port#", "error_msg"}),
           rows_of(list_tasks)},
          {"supervisors",
           columns_named({"supervisor_id", "datasource", "state", "detailed_state", "healthy#", "type",
                          "source", "suspended#", "spec"}),
           rows_of(list_supervisors)},
          {"queries", columns_named({"id", "engine", "state", "info"}), rows_of(list_queries)}};
}

std::vector<system_table> as_seen_by(const requester& asker, std::span<const system_table> tables) {
  std::vector<system_table> seen{tables.begin(), tables.end()};
  for (system_table& each : seen)
    if (each.name == "queries")
      each.list_rows = [asker, list_all = each.list_rows] {
        row_list rows = list_all();
        std::erase_if(rows, [&](const value::list& row) {
          return !asker.oversees(json::parse(row.back().text()).at("identity").text());
        });
        return rows;
      };
  return seen;
}

std::vector<system_table> without_rows(std::vector<system_table> tables) {
  for (system_table& each : tables)
    each.list_rows = []() -> row_list {
      throw query_error{error_category::defensive, "This thread may not wait."};
    };
  return tables;
}

} // namespace volley
