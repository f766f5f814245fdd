#include "app/api/routes.hpp"
#include "app/http/error_body.hpp"
#include "runtime/catalog/segment_states.hpp"
#include "runtime/time/iso8601.hpp"
#include "runtime/upkeep/retention.hpp"

#include <algorithm>
#include <set>

namespace volley {
namespace {

using segment_change = size_t (*)(catalog&, const std::string&, const segment_choice&);

const std::string& table_of(const http_request& request) {
  return request.path_parameters.at("table");
}

http_response answer_append(const std::string& table_name, const append_outcome& outcome) {
  if (const auto* error = std::get_if<query_error>(&outcome))
    return error_response(*error);
  const auto& receipt = std::get<append_receipt>(outcome);
  json answer = json::object{{"addedRows", receipt.added_rows},
                             {"rejectedRows", receipt.rejected_rows},
                             {"duplicate", receipt.is_duplicate}};
  if (receipt.rejected_rows > 0)
    answer.set("rejectedTable", rejected_table_of(table_name));
  return json_response(answer);
}

void append_rows(engine& node, const http_request& request,
                 const std::shared_ptr<http_responder>& responder) {
  node.append({.table = table_of(request),
               .layout = {.time_field = request.parameter_or("timeColumn", "")},
               .key = std::string{header_value(request.headers, "Idempotency-Key")},
               .lines = request.body},
              [responder, table_name = table_of(request)](const append_outcome& outcome) {
                responder->reply(answer_append(table_name, outcome));
              });
}

json describe_segments(const http_request& request, const segment_records& segments) {
  const std::string& table_name = table_of(request);
  json::array listed;
  for (const segment_record& segment : segments) {
    if (!request.has_flag("full")) {
      listed.emplace_back(segment.id(table_name));
      continue;
    }
    listed.emplace_back(
        json::object{{"dataSource", table_name},
                     {"interval", interval_string(segment.summary().interval)},
                     {"version", iso_time_string(segment.published_time)},
                     {"loadSpec", json::object{{"path", segment.summary().file}}},
                     {"shardSpec", json::object{{"type", "numbered"}, {"partitionNum", segment.ordinal}}},
                     {"size", segment.summary().file_bytes},
                     {"totalRows", segment.summary().rows},
                     {"realtime", segment.is_realtime},
                     {"identifier", segment.id(table_name)}});
  }
  return listed;
}

void require_stored(engine& node, const std::string& table_name) {
  if (!std::ranges::binary_search(stored_tables(node.tables()), table_name))
    throw query_error{error_category::not_found, "There is no table [{}].", table_name};
}

http_response list_segments(engine& node, const http_request& request) {
  require_stored(node, table_of(request));
  return json_response(describe_segments(request, *node.tables().snapshot()->segments_of(table_of(request))));
}

http_response list_unused_segments(engine& node, const http_request& request) {
  require_stored(node, table_of(request));
  return json_response(describe_segments(request, unused_segments(node.tables(), table_of(request))));
}

/// Newest first.
http_response list_intervals(engine& node, const http_request& request) {
  require_stored(node, table_of(request));
  std::set<std::pair<int64_t, int64_t>, std::greater<>> chunks;
  const auto segments = node.tables().snapshot()->segments_of(table_of(request));
  for (const segment_record& segment : *segments)
    chunks.emplace(segment.summary().interval.start, segment.summary().interval.end);
  json::array listed;
  for (const auto& [start, end] : chunks)
    listed.emplace_back(interval_string({start, end}));
  return json_response(listed);
}

segment_choice among(const std::string& table_name, const std::vector<std::string>& ids) {
  return [table_name, wanted = std::set(ids.begin(), ids.end())](const segment_record& segment) {
    return wanted.contains(segment.id(table_name));
  };
}

segment_choice chosen_by_body(const http_request& request) {
  const json body = request.json_body();
  if ((body.find("interval") == nullptr) == (body.find("segmentIds") == nullptr) ||
      body.find("versions") != nullptr)
    throw query_error{error_category::invalid_input,
                      "The body must have either [interval] or [segmentIds], and no [versions]."};
  return body.find("interval") != nullptr ? segments_inside(parse_interval(body.at("interval").text()))
                                          : among(table_of(request), body.texts_of("segmentIds"));
}

size_t change_segments(engine& node, const http_request& request, segment_change change,
                       const segment_choice& choice) {
  require_stored(node, table_of(request));
  const size_t changed = change(node.tables(), table_of(request), choice);
  node.look_after_tables();
  return changed;
}

http_response count_of(size_t changed) {
  return json_response(json::object{{"numChangedSegments", changed}});
}

void add_state_routes(router& routes, engine& node, const std::string& table_path) {
  struct direction {
    const char* method;
    const char* mark_path;
    segment_change change;
  };
  for (const direction way : {direction{"DELETE", "/markUnused", hide_segments},
                              direction{"POST", "/markUsed", restore_segments}}) {
    routes.add(way.method, table_path, access_role::admin,
               plain_handler{[&node, way](const http_request& request) {
                 return count_of(
                     change_segments(node, request, way.change, [](const segment_record&) { return true; }));
               }});
    routes.add("POST", table_path + way.mark_path, access_role::admin,
               plain_handler{[&node, way](const http_request& request) {
                 return count_of(change_segments(node, request, way.change, chosen_by_body(request)));
               }});
    routes.add(way.method, table_path + "/segments/{id}", access_role::admin,
               plain_handler{[&node, way](const http_request& request) {
                 const segment_choice one = among(table_of(request), {request.path_parameters.at("id")});
                 return json_response(json::object{
                     {"segmentStateChanged", change_segments(node, request, way.change, one) > 0}});
               }});
  }
}

/// In a path, an underscore stands for the interval's slash.
http_response kill_interval(engine& node, const http_request& request) {
  std::string interval = request.path_parameters.at("interval");
  std::ranges::replace(interval, '_', '/');
  return count_of(change_segments(node, request, kill_segments, segments_inside(parse_interval(interval))));
}

http_response list_rules(engine& node, const http_request& /*request*/) {
  return json_response(read_retention_rules(node.tables()));
}

http_response show_rules(engine& node, const http_request& request) {
  const json all_rules = read_retention_rules(node.tables());
  const json* const rules = all_rules.find(table_of(request));
  return json_response(rules != nullptr ? *rules : json::array{});
}

http_response set_rules(engine& node, const http_request& request) {
  set_retention_rules(node.tables(), table_of(request), request.json_body());
  node.look_after_tables();
  return {};
}

} // namespace

void add_table_routes(router& routes, engine& node) {
  const std::string coordinator = "/druid/coordinator/v1";
  routes.add("POST", "/volley/v1/tables/{table}/rows", access_role::writer,
             streaming_handler{std::bind_front(append_rows, std::ref(node))}, body_use::rows);
  for (const char* path : {"/datasources/{table}/segments", "/metadata/datasources/{table}/segments"})
    routes.add("GET", coordinator + path, access_role::reader, handler_on(node, list_segments));
  routes.add("GET", coordinator + "/metadata/datasources/{table}/unusedSegments", access_role::reader,
             handler_on(node, list_unused_segments));
  routes.add("GET", coordinator + "/datasources/{table}/intervals", access_role::reader,
             handler_on(node, list_intervals));
  routes.add("DELETE", coordinator + "/datasources/{table}/intervals/{interval}", access_role::admin,
             handler_on(node, kill_interval));
  add_state_routes(routes, node, coordinator + "/datasources/{table}");
  add_state_routes(routes, node, "/druid/indexer/v1/datasources/{table}");
  routes.add("GET", coordinator + "/rules", access_role::reader, handler_on(node, list_rules));
  routes.add("GET", coordinator + "/rules/{table}", access_role::reader, handler_on(node, show_rules));
  routes.add("POST", coordinator + "/rules/{table}", access_role::admin, handler_on(node, set_rules));
}

} // namespace volley
