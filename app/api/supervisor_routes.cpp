#include "app/api/routes.hpp"
#include "runtime/realtime/append_stream.hpp"
#include "runtime/realtime/supervisors.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/time/iso8601.hpp"
#include "sql/ingestion/message_shaping.hpp"

namespace volley {
namespace {

struct named_supervisor {
  named_supervisor(engine& node, const http_request& request) : id{request.path_parameters.at("id")} {
    const std::map<std::string, json> specs = read_supervisors(node.tables());
    if (!specs.contains(id))
      throw query_error{error_category::not_found, "There is no supervisor [{}].", id};
    spec = specs.at(id);
  }

  std::string id;
  json spec;
};

json summary_of(const std::string& id, const json& spec, const supervisor_state& state) {
  const supervisor_health health = health_of(spec, state);
  return json::object{{"id", id},
                      {"dataSource", table_of_supervisor(spec)},
                      {"state", health.state},
                      {"detailedState", health.state},
                      {"healthy", health.is_healthy},
                      {"suspended", health.is_suspended}};
}

http_response list_supervisors(engine& node, const http_request& request) {
  json::array listed;
  for (const auto& [id, spec] : read_supervisors(node.tables())) {
    if (request.has_flag("full"))
      listed.emplace_back(json::object{{"id", id}, {"spec", without_password(spec)}});
    else if (request.has_flag("state"))
      listed.push_back(summary_of(id, spec, read_supervisor_state(node.tables(), id)));
    else
      listed.emplace_back(id);
  }
  return json_response(listed);
}

http_response changed(engine& node, const json& answer) {
  node.look_after_tables();
  return json_response(answer);
}

http_response save(engine& node, const http_request& request) {
  const json spec = request.json_body();
  if (const std::optional<json> task = supervisor_spec::parse(spec, node.options().kafka_servers).shaping)
    native::check_shaping(*task, *node.snapshot());
  return changed(node,
                 json::object{{"id", save_supervisor(node.tables(), spec, node.options().kafka_servers)}});
}

http_response show_spec(engine& node, const http_request& request) {
  return json_response(without_password(named_supervisor{node, request}.spec));
}

http_response show_supervisor_status(engine& node, const http_request& request) {
  const auto [id, spec] = named_supervisor{node, request};
  const supervisor_state state = read_supervisor_state(node.tables(), id);
  const std::map<int64_t, int64_t> stored =
      read_offsets(node.tables(), table_of_supervisor(spec), topic_of_supervisor(spec));
  json::object latest;
  json::object lags;
  int64_t total_lag = 0;
  for (const auto& [partition, next_offset] : stored) {
    const auto seen = state.latest_offsets.find(partition);
    const int64_t end = std::max(next_offset, seen == state.latest_offsets.end() ? 0 : seen->second);
    latest.push_back({std::to_string(partition), end});
    lags.push_back({std::to_string(partition), end - next_offset});
    total_lag += end - next_offset;
  }
  const auto rejected = node.snapshot()->find_table(rejected_table_of(table_of_supervisor(spec)));
  json payload = summary_of(id, spec, state);
  payload.set("stream", topic_of_supervisor(spec))
      .set("partitions", stored.size())
      .set("latestOffsets", latest)
      .set("minimumLag", lags)
      .set("aggregateLag", total_lag)
      .set("rejectedRows", rejected ? rejected->rows : 0)
      .set("recentErrors",
           state.error.empty() ? json::array{} : json::array{json::object{{"message", state.error}}});
  return json_response(
      json::object{{"id", id}, {"generationTime", iso_time_string(current_millis())}, {"payload", payload}});
}

http_response show_health(engine& node, const http_request& request) {
  const auto [id, spec] = named_supervisor{node, request};
  const bool is_healthy = health_of(spec, read_supervisor_state(node.tables(), id)).is_healthy;
  return json_response(json::object{{"healthy", is_healthy}}, is_healthy ? 200 : 503);
}

template <bool IsSuspended>
http_response set_suspended(engine& node, const http_request& request) {
  const auto [id, spec] = named_supervisor{node, request};
  suspend_supervisor(node.tables(), id, spec, IsSuspended);
  return changed(node, without_password(spec).set("suspended", IsSuspended));
}

http_response terminate(engine& node, const http_request& request) {
  const std::string id = named_supervisor{node, request}.id;
  terminate_supervisor(node.tables(), id);
  return changed(node, json::object{{"id", id}});
}

http_response reset(engine& node, const http_request& request) {
  const auto [id, spec] = named_supervisor{node, request};
  reset_offsets(node.tables(), table_of_supervisor(spec));
  return changed(node, json::object{{"id", id}});
}

http_response reset_some(engine& node, const http_request& request) {
  const auto [id, spec] = named_supervisor{node, request};
  const json body = request.json_body();
  const json& wanted = body.at("partitions");
  if (wanted.text_or("stream", topic_of_supervisor(spec)) != topic_of_supervisor(spec))
    throw query_error{error_category::invalid_input, "Supervisor [{}] reads topic [{}].", id,
                      topic_of_supervisor(spec)};
  std::map<int64_t, int64_t> offsets;
  for (const auto& [partition, offset] : wanted.at("partitionOffsetMap").members()) {
    const std::optional<int64_t> number = parse_integer(partition);
    if (!number || offset.integer() < 0)
      throw query_error{error_category::invalid_input,
                        "[{}] must be a partition's number, with an offset of 0 or more.", partition};
    offsets[*number] = offset.integer();
  }
  move_offsets(node.tables(), spec, offsets);
  return changed(node, json::object{{"id", id}});
}

/// Does to every supervisor what `handle` does to one.
plain_handler for_all_supervisors(engine& node, http_response (*handle)(engine&, const http_request&)) {
  return [&node, handle](const http_request& /*request*/) {
    for (const auto& [id, spec] : read_supervisors(node.tables()))
      handle(node, {.path_parameters = {{"id", id}}});
    return json_response(json::object{{"status", "success"}});
  };
}

} // namespace

void add_supervisor_routes(router& routes, engine& node) {
  const std::string path = "/druid/indexer/v1/supervisor";
  routes.add("GET", path, access_role::writer, handler_on(node, list_supervisors));
  routes.add("POST", path, access_role::admin, handler_on(node, save));
  routes.add("GET", path + "/{id}", access_role::writer, handler_on(node, show_spec));
  routes.add("GET", path + "/{id}/status", access_role::writer, handler_on(node, show_supervisor_status));
  routes.add("GET", path + "/{id}/health", access_role::writer, handler_on(node, show_health));
  routes.add("POST", path + "/{id}/suspend", access_role::admin, handler_on(node, set_suspended<true>));
  routes.add("POST", path + "/{id}/resume", access_role::admin, handler_on(node, set_suspended<false>));
  routes.add("POST", path + "/{id}/terminate", access_role::admin, handler_on(node, terminate));
  routes.add("POST", path + "/{id}/reset", access_role::admin, handler_on(node, reset));
  routes.add("POST", path + "/{id}/resetOffsets", access_role::admin, handler_on(node, reset_some));
  routes.add("POST", path + "/suspendAll", access_role::admin,
             for_all_supervisors(node, set_suspended<true>));
  routes.add("POST", path + "/resumeAll", access_role::admin,
             for_all_supervisors(node, set_suspended<false>));
  routes.add("POST", path + "/terminateAll", access_role::admin, for_all_supervisors(node, terminate));
}

} // namespace volley
