#include "app/api/routes.hpp"
#include "runtime/catalog/lookups.hpp"

namespace volley {
namespace {

constexpr const char* only_tier = "__default";

void check_tier(std::string_view tier) {
  if (tier != only_tier)
    throw query_error{error_category::not_found, "There is no tier [{}] of lookups.", tier}.hint("Use [{}].",
                                                                                                 only_tier);
}

const std::string& named_lookup(const http_request& request) {
  check_tier(request.path_parameters.at("tier"));
  return request.path_parameters.at("name");
}

[[noreturn]] void refuse_missing_lookup(std::string_view name) {
  throw query_error{error_category::not_found, "There is no lookup [{}].", name};
}

http_response lookups_accepted() {
  return {.status = 202};
}

http_response save_tiers(engine& node, const http_request& request) {
  const json tiers = request.json_body();
  for (const json_member& tier : tiers.members())
    check_tier(tier.name);
  if (const json* const specs = tiers.find(only_tier))
    save_lookups(node.tables(), specs->members());
  return lookups_accepted();
}

http_response save_lookup(engine& node, const http_request& request) {
  save_lookups(node.tables(), {{named_lookup(request), request.json_body()}});
  return lookups_accepted();
}

http_response delete_lookup(engine& node, const http_request& request) {
  if (!erase_lookup(node.tables(), named_lookup(request)))
    refuse_missing_lookup(named_lookup(request));
  return lookups_accepted();
}

http_response show_lookup(engine& node, const http_request& request) {
  const std::optional<json> spec = find_lookup_spec(node.tables(), named_lookup(request));
  if (!spec)
    refuse_missing_lookup(named_lookup(request));
  return json_response(*spec);
}

http_response list_lookups(engine& node, const http_request& request) {
  check_tier(request.path_parameters.at("tier"));
  const std::vector<std::string> names = lookup_names(node.tables());
  return json_response(json::array(names.begin(), names.end()));
}

http_response show_all_lookups(engine& node, const http_request& /*request*/) {
  json::object specs;
  for (const std::string& name : lookup_names(node.tables()))
    if (std::optional<json> spec = find_lookup_spec(node.tables(), name))
      specs.push_back({name, std::move(*spec)});
  return json_response(json::object{{only_tier, specs}});
}

/// A query reads its lookups from the catalog, so one that is saved is loaded.
http_response show_lookup_status(engine& node, const http_request& /*request*/) {
  json::object states;
  for (const std::string& name : lookup_names(node.tables()))
    states.push_back({name, json::object{{"loaded", true}}});
  return json_response(json::object{{only_tier, states}});
}

} // namespace

void add_lookup_routes(router& routes, engine& node) {
  const std::string path = "/druid/coordinator/v1/lookups";
  const std::string config = path + "/config";
  routes.add("GET", path + "/status", access_role::reader, handler_on(node, show_lookup_status));
  routes.add("GET", config, access_role::reader, always_answering(json_response(json::array{only_tier})));
  routes.add("POST", config, access_role::admin, handler_on(node, save_tiers));
  routes.add("GET", config + "/all", access_role::reader, handler_on(node, show_all_lookups));
  routes.add("GET", config + "/{tier}", access_role::reader, handler_on(node, list_lookups));
  routes.add("GET", config + "/{tier}/{name}", access_role::reader, handler_on(node, show_lookup));
  routes.add("POST", config + "/{tier}/{name}", access_role::admin, handler_on(node, save_lookup));
  routes.add("DELETE", config + "/{tier}/{name}", access_role::admin, handler_on(node, delete_lookup));
}

} // namespace volley
