#include "app/api/routes.hpp"
#include "runtime/json/json.hpp"

namespace volley {
namespace {

http_response show_user(const http_request& request) {
  return json_response(json::object{{"name", request.user.name}, {"role", name_of(request.user.role)}});
}

http_response list_routes(const router& routes) {
  json::array listed;
  for (const route& each : routes.all())
    listed.emplace_back(
        json::object{{"method", each.method}, {"path", each.pattern}, {"role", name_of(each.least_role)}});
  return json_response(listed);
}

} // namespace

void add_access_routes(router& routes) {
  routes.add("GET", "/volley/v1/user", access_role::reader, show_user);
  routes.add("GET", "/volley/v1/routes", access_role::reader,
             [&routes](const http_request&) { return list_routes(routes); });
}

} // namespace volley
