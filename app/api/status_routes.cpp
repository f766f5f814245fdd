#include "app/api/routes.hpp"
#include "runtime/json/json.hpp"
#include "runtime/memory/memory_budget.hpp"
#include "runtime/text/secrets.hpp"

namespace volley {
namespace {

/// Clients choose what they send by Druid's version, so it comes first: the one whose API this is.
constexpr std::string_view reported_version = "37.0.0+volley." VOLLEY_VERSION;

/// A table can be queried from the moment that it is published.
constexpr double percent_loaded = 100;

http_response show_status(engine& node, const http_request& /*request*/) {
  const uint64_t limit = node.options().memory_bytes;
  const uint64_t used = std::min<uint64_t>(memory::used_bytes(), limit);
  const json module = json::object{{"name", "volley"}, {"artifact", "volley"}, {"version", VOLLEY_VERSION}};
  const json usage = json::object{{"maxMemory", limit},
                                  {"totalMemory", limit},
                                  {"freeMemory", limit - used},
                                  {"usedMemory", used},
                                  {"directMemory", 0}};
  return json_response(
      json::object{{"version", reported_version}, {"modules", json::array{module}}, {"memory", usage}});
}

/// The values in effect, derived ones included.
http_response show_properties(engine& node, const http_request& /*request*/) {
  const engine_options& options = node.options();
  const dart_properties& dart = options.dart;
  json shown = json::object{{"druid.processing.numThreads", std::to_string(options.threads)}};
  const auto show = [&](std::string_view name, const auto& content) {
    shown.set(fmt::format("druid.msq.dart.{}", name), fmt::format("{}", content));
  };
  show("enabled", dart.enabled);
  show("controller.concurrentQueries", dart.controller_concurrent_queries.value_or(0));
  show("controller.maxRetainedReportCount", dart.max_retained_reports);
  show("worker.concurrentQueries", dart.worker_concurrent_queries.value_or(0));
  if (dart.worker_heap_fraction)
    show("worker.heapFraction", *dart.worker_heap_fraction);
  for (const auto& [key, content] : dart.default_context)
    show("query.context." + key, content.is_text() ? content.text() : content.to_string());
  return json_response(json::parse(without_secrets(shown.to_string())));
}

http_response show_readiness(engine& node, const http_request& /*request*/) {
  return {.status = node.is_ready() ? 200U : 503U};
}

http_response list_tables(engine& node, const http_request& /*request*/) {
  const std::vector<std::string> names = node.snapshot()->table_names();
  return json_response(json::array(names.begin(), names.end()));
}

http_response describe_columns(engine& node, const http_request& request) {
  const std::string& name = request.path_parameters.at("table");
  const std::shared_ptr<const table> found = node.snapshot()->find_table(name);
  if (!found)
    throw query_error{error_category::not_found, "There is no table [{}].", name};
  json::array dimensions;
  for (const table_column& column : found->columns)
    if (column.name != time_column)
      dimensions.emplace_back(column.name);
  return json_response(json::object{{"dimensions", dimensions}, {"metrics", json::array{}}});
}

http_response show_load_status(engine& node, const http_request& /*request*/) {
  json::object tables;
  for (std::string& name : node.snapshot()->table_names())
    tables.push_back({std::move(name), percent_loaded});
  return json_response(tables);
}

http_response show_table_load_status(engine& node, const http_request& request) {
  const std::string& name = request.path_parameters.at("table");
  if (!node.snapshot()->find_table(name))
    return {.status = 204};
  return json_response(json::object{{name, percent_loaded}});
}

} // namespace

void add_status_routes(router& routes, engine& node) {
  routes.add("GET", "/status", access_role::reader, handler_on(node, show_status));
  routes.add("GET", "/status/properties", access_role::admin, handler_on(node, show_properties));
  routes.add("GET", "/status/health", access_role::anybody, always_answering(json_response(true)));
  routes.add("GET", "/status/selfDiscovered/status", access_role::reader,
             always_answering(json_response(json::object{{"selfDiscovered", true}})));
  for (const char* path : {"/druid/broker/v1/readiness", "/druid/historical/v1/readiness"})
    routes.add("GET", path, access_role::reader, handler_on(node, show_readiness));
  for (const char* path : {"/druid/coordinator/v1/isLeader", "/druid/indexer/v1/isLeader"})
    routes.add("GET", path, access_role::reader,
               always_answering(json_response(json::object{{"leader", true}})));
  for (const char* path : {"/druid/v2/datasources", "/druid/coordinator/v1/datasources",
                           "/druid/coordinator/v1/metadata/datasources"})
    routes.add("GET", path, access_role::reader, handler_on(node, list_tables));
  routes.add("GET", "/druid/v2/datasources/{table}", access_role::reader, handler_on(node, describe_columns));
  routes.add("GET", "/druid/coordinator/v1/loadstatus", access_role::reader,
             handler_on(node, show_load_status));
  routes.add("GET", "/druid/coordinator/v1/datasources/{table}/loadstatus", access_role::reader,
             handler_on(node, show_table_load_status));
}

} // namespace volley
