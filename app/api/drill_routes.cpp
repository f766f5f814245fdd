#include "app/api/drill_results.hpp"
#include "app/api/routes.hpp"
#include "app/http/error_body.hpp"
#include "app/http/url.hpp"
#include "app/terminal/display_text.hpp"
#include "runtime/catalog/stamps.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/time/iso8601.hpp"
#include "sql/drill/file_tables.hpp"
#include "sql/drill/session.hpp"
#include "sql/drill_plans/logical_plan.hpp"
#include "sql/parser/syntax.hpp"

#include <algorithm>
#include <array>

namespace volley {
namespace {

constexpr const char* row_limit_option = "exec.query.max_rows";

constexpr std::string_view query_form = R"(<form method="post" action="query">
<p><label>Type <select name="queryType"><option>SQL<option>LOGICAL</select></label>
<label>Most rows <input name="autoLimit" value="1000" size="8"></label>
<label>Default schema <input name="defaultSchema" size="12"></label>
<p><textarea name="query" rows="14" cols="100" aria-label="Query"></textarea>
<p><button>Submit</button>
</form>
)";

struct drill_call {
  sql_request request;
  std::string query_id;
  int64_t row_limit = 0; ///< 0 for none.
};

/// The smaller of two limits, where anything but a positive number is no limit.
int64_t tighter_limit(std::string_view first, std::string_view second) {
  int64_t limit = 0;
  for (const std::string_view text : {first, second})
    if (const int64_t given = parse_integer(text).value_or(0); given > 0 && (limit == 0 || given < limit))
      limit = given;
  return limit;
}

/// `fields` holds the request's own fields and its options alike, as the form does.
drill_call drill_call_of(http_parameters fields, std::string result_format) {
  const auto take = [&](const char* name) {
    const auto entry = fields.extract(name);
    return entry ? std::move(entry.mapped()) : std::string{};
  };
  drill_call call{.request = {.text = take("query"), .result_format = std::move(result_format)},
                  .query_id = make_unique_id()};
  if (call.request.text.empty())
    throw query_error{error_category::invalid_input, "The request needs the field [query]."};
  if (!take("userName").empty())
    throw query_error{error_category::invalid_input,
                      "A query runs as the user who logged in, so [userName] must be left out."};
  const std::string type = take("queryType");
  const bool is_plan = lower_case(type) == "logical";
  if (!is_plan && !type.empty() && lower_case(type) != "sql")
    throw query_error{error_category::invalid_input, "Volley cannot run the queryType [{}].", type}.hint(
        "It runs SQL and LOGICAL.");
  call.row_limit = tighter_limit(take("autoLimit"), take(row_limit_option));

  query_context& context = call.request.context;
  for (auto& [name, text] : fields)
    if (!text.empty())
      context[name] = std::move(text);
  context[syntax::dialect_key] = is_plan ? drill::plan_dialect : "drill";
  context["sqlQueryId"] = call.query_id;
  if (call.row_limit > 0)
    context["sqlOuterLimit"] = call.row_limit;
  return call;
}

http_parameters fields_of(const json& body) {
  http_parameters fields;
  const auto add = [&](const json_member& member) {
    if (!member.value.is_null())
      fields[member.name] = member.value.is_text() ? member.value.text() : member.value.to_string();
  };
  if (const json* options = body.is_object() ? body.find("options") : nullptr)
    std::for_each(options->members().begin(), options->members().end(), add);
  for (const json_member& member : body.members())
    if (member.name != "options")
      add(member);
  return fields;
}

http_response drill_refusal(const query_error& error) {
  return json_response(json::object{{"errorMessage", error_message(error)}},
                       http_status_of(error.category()));
}

void run_json_query(engine& node, const http_request& request,
                    const std::shared_ptr<http_responder>& responder) {
  try {
    drill_call call = drill_call_of(fields_of(request.json_body()), "drill");
    stream_result(node, "drill", std::move(call.request), make_drill_json_body(call.query_id, call.row_limit),
                  responder);
  } catch (const query_error& error) {
    responder->reply(drill_refusal(error));
  }
}

void run_form_query(engine& node, const http_request& request,
                    const std::shared_ptr<http_responder>& responder) {
  try {
    const std::optional<http_parameters> fields = parse_form(request.body);
    if (!fields)
      throw query_error{error_category::invalid_input, "The request's body is not a URL-encoded form."};
    stream_result(node, "drill", drill_call_of(*fields, "csv").request, make_drill_page_body(), responder);
  } catch (const query_error& error) {
    responder->reply(html_error_page(error));
  }
}

http_response show_cluster(engine& node, const http_request& request) {
  json::array drillbits;
  for (const node_report& peer : node.nodes()) {
    const size_t colon = peer.name.rfind(':');
    const std::string cluster_port = colon == std::string::npos ? "0" : peer.name.substr(colon + 1);
    const char* absent_state = peer.state == node_state::draining ? "QUIESCENT" : "OFFLINE";
    drillbits.emplace_back(json::object{{"address", peer.name.substr(0, colon)},
                                        {"httpPort", std::to_string(peer.http_port)},
                                        {"userPort", std::to_string(peer.http_port)},
                                        {"controlPort", cluster_port},
                                        {"dataPort", cluster_port},
                                        {"version", drill::version},
                                        {"current", drillbits.empty()},
                                        {"versionMatch", true},
                                        {"state", peer.state == node_state::live ? "ONLINE" : absent_state}});
  }
  return json_response(json::object{{"drillbits", drillbits},
                                    {"currentVersion", drill::version},
                                    {"mismatchedVersions", json::array{}},
                                    {"userEncryptionEnabled", false},
                                    {"bitEncryptionEnabled", node.options().cluster.tls.has_value()},
                                    {"authEnabled", !request.user.name.empty()}});
}

struct profile_state {
  std::string_view word;
  int number;
};

profile_state profile_state_of(const query_report& query) {
  constexpr auto states = std::to_array<profile_state>(
      {{"Enqueued", 7}, {"Running", 1}, {"Succeeded", 2}, {"Failed", 4}, {"Canceled", 3}});
  return states.at(static_cast<size_t>(query.state));
}

std::string profile_user(const query_report& query) {
  return query.user.empty() ? "anonymous" : query.user;
}

json profile_summary(const query_report& query) {
  constexpr size_t query_bytes_shown = 150;
  const int64_t end = query.end_time.value_or(current_millis());
  const std::string iso = iso_time_string(query.start_time);
  return json::object{
      {"queryId", query.sql_query_id},
      {"startTime", query.start_time},
      {"endTime", end},
      {"time",
       fmt::format("{}/{}/{} {}", iso.substr(5, 2), iso.substr(8, 2), iso.substr(0, 4), iso.substr(11, 8))},
      {"duration", fmt::format("{:.3f} sec", static_cast<double>(end - query.start_time) / 1000)},
      {"link", "/profiles/" + percent_encoded(query.sql_query_id) + ".json"},
      {"foreman", query.broker},
      {"query", whole_characters(query.sql, query_bytes_shown)},
      {"state", profile_state_of(query).word},
      {"user", profile_user(query)},
      {"totalCost", 0.0},
      {"queueName", query.lane}};
}

http_response list_profiles(engine& node, const http_request& request, bool with_running,
                            bool with_finished) {
  const int64_t most = parse_integer(request.parameter_or("max", "")).value_or(INT64_MAX);
  const std::vector<query_report> queries = visible_queries(node, request);
  json::array running;
  json::array finished;
  for (auto query = queries.rbegin(); query != queries.rend(); ++query) {
    if (!query->end_time)
      running.push_back(profile_summary(*query));
    else if (std::ssize(finished) < most)
      finished.push_back(profile_summary(*query));
  }
  json profiles;
  if (with_running)
    profiles.set("runningQueries", running);
  if (with_finished)
    profiles.set("finishedQueries", finished);
  return json_response(profiles.set("errors", json::array{}));
}

/// A stage is a major fragment, and a partition a minor one, which counts as one operator.
json fragment_profile(const stage_report& stage, size_t number) {
  json::array minor;
  for (const partition_report& partition : stage.actors) {
    const json counters =
        json::object{{"operatorId", 0},
                     {"operatorTypeName", stage.description},
                     {"inputProfile", json::array{json::object{{"records", partition.rows_read}}}}};
    minor.emplace_back(json::object{{"minorFragmentId", minor.size()},
                                    {"endpoint", json::object{{"address", partition.worker}}},
                                    {"operatorProfile", json::array{counters}}});
  }
  return json::object{{"majorFragmentId", number}, {"minorFragmentProfile", minor}};
}

json profile_of(const query_report& query) {
  std::string plan;
  json::array fragments;
  uint64_t total = 0;
  uint64_t finished = 0;
  for (const stage_report& stage : query.stages) {
    plan += fmt::format("{:02} {}\n", fragments.size(), stage.description);
    fragments.push_back(fragment_profile(stage, fragments.size()));
    total += stage.partitions;
    finished += stage.end_time ? stage.partitions : 0;
  }
  json profile = json::object{{"queryId", query.sql_query_id},
                              {"start", query.start_time},
                              {"end", query.end_time.value_or(current_millis())},
                              {"query", query.sql},
                              {"plan", plan},
                              {"foreman", json::object{{"address", query.broker}}},
                              {"state", profile_state_of(query).number},
                              {"user", profile_user(query)},
                              {"totalFragments", total},
                              {"finishedFragments", finished},
                              {"fragmentProfile", fragments}};
  if (query.error)
    profile.set("error", query.error->message()).set("verboseError", error_message(*query.error));
  return profile;
}

http_response show_profile(engine& node, const http_request& request) {
  const std::string& file = request.path_parameters.at("file");
  const std::vector<query_report> queries = visible_queries(node, request);
  for (auto query = queries.rbegin(); query != queries.rend(); ++query)
    if (file == query->sql_query_id + ".json")
      return json_response(profile_of(*query));
  return drill_refusal({error_category::not_found, "There is no profile [{}].", file});
}

/// Any page can make a browser send a GET, and without an `Origin`; this is the one GET with an effect.
http_response cancel_by_profile(engine& node, const http_request& request) {
  const std::string_view site = header_value(request.headers, "Sec-Fetch-Site");
  if (site == "cross-site" || site == "same-site")
    return drill_refusal({error_category::forbidden, "Another site may not cancel a query."});
  return {.headers = {{"Content-Type", "text/plain; charset=UTF-8"}},
          .body = node.cancel(request.path_parameters.at("id"), requester_of(request.user))
                      ? "The query was cancelled.\n"
                      : "No such query is running.\n"};
}

json storage_plugin(const std::string& name, const file_access& access) {
  json workspaces = json::object{};
  for (const std::string& schema : drill::file_schema_names())
    if (schema.starts_with(name + ".") && (name != "cp" || !access.read_roots.empty()))
      workspaces.set(schema.substr(name.size() + 1),
                     json::object{{"location", drill::folder_of_schema(schema, access).value_or("") + "/"},
                                  {"writable", false}});
  json formats;
  for (const auto& [extension, type] : {std::pair{"json", "json"},
                                        {"parquet", "parquet"},
                                        {"csv", "text"},
                                        {"csvh", "text"},
                                        {"tsv", "text"},
                                        {"tbl", "text"}})
    formats.set(extension, json::object{{"type", type}, {"extensions", json::array{extension}}});
  const json config = json::object{{"type", "file"},
                                   {"connection", name == "cp" ? "classpath:///" : "file:///"},
                                   {"workspaces", workspaces},
                                   {"formats", formats},
                                   {"enabled", true}};
  return json::object{{"name", name}, {"config", config}};
}

json option_entry(std::string_view name, const json& fallback, std::string_view kind) {
  return json::object{
      {"name", name}, {"value", fallback},    {"defaultValue", fallback}, {"accessibleScopes", "ALL"},
      {"kind", kind}, {"optionScope", "BOOT"}};
}

} // namespace

void add_drill_routes(router& routes, engine& node) {
  routes.add("POST", "/query.json", access_role::reader,
             streaming_handler{std::bind_front(run_json_query, std::ref(node))});
  routes.add("POST", "/query", access_role::reader,
             streaming_handler{std::bind_front(run_form_query, std::ref(node))});
  routes.add("GET", "/query", access_role::reader, always_answering(html_page(query_form)));
  routes.add("GET", "/status.json", access_role::reader,
             always_answering(json_response(json::object{{"status", "Running!"}})));
  routes.add("GET", "/cluster.json", access_role::reader, handler_on(node, show_cluster));

  const auto profiles = [&node](bool with_running, bool with_finished) -> plain_handler {
    return [=, &node](const http_request& request) {
      return list_profiles(node, request, with_running, with_finished);
    };
  };
  routes.add("GET", "/profiles.json", access_role::reader, profiles(true, true));
  routes.add("GET", "/profiles/running.json", access_role::reader, profiles(true, false));
  routes.add("GET", "/profiles/completed.json", access_role::reader, profiles(false, true));
  routes.add("GET", "/profiles/{file}", access_role::reader, handler_on(node, show_profile));
  routes.add("GET", "/profiles/cancel/{id}", access_role::reader, handler_on(node, cancel_by_profile));

  json::array plugins;
  for (const std::string name : {"cp", "dfs"}) {
    plugins.push_back(storage_plugin(name, node.options().files));
    routes.add("GET", "/storage/" + name + ".json", access_role::reader,
               always_answering(json_response(plugins.back())));
  }
  routes.add("GET", "/storage.json", access_role::reader, always_answering(json_response(plugins)));
  routes.add("GET", "/options.json", access_role::reader,
             always_answering(json_response(
                 json::array{option_entry(row_limit_option, 0, "LONG"),
                             option_entry("store.json.all_text_mode", false, "BOOLEAN"),
                             option_entry("store.json.read_numbers_as_double", false, "BOOLEAN")})));
}

} // namespace volley
