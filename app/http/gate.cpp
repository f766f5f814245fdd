#include "app/http/gate.hpp"

#include "app/http/error_body.hpp"
#include "app/http/url.hpp"

#include <algorithm>

namespace volley {
namespace {

bool is_public(const server_address& address, const listen_options& options) {
  return std::any_of(options.public_hosts.begin(), options.public_hosts.end(),
                     [&](const std::string& name) { return lower_case(name) == address.host; });
}

http_response demand_for_login(const http_request& request) {
  const bool has_tried = !header_value(request.headers, "Authorization").empty();
  http_response demand = error_response(
      has_tried ? query_error{error_category::unauthorized, "The user's name or password is wrong."}
                : query_error{error_category::unauthorized, "This server needs a login."}.hint(
                      "Send one by HTTP Basic, as with the URL https://user@host:port."));
  demand.headers.push_back({"WWW-Authenticate", R"(Basic realm="Volley", charset="UTF-8")"});
  return demand;
}

} // namespace

void check_origin(const http_headers& headers, const listen_options& options,
                  const std::string& own_address) {
  const std::string host = lower_case(header_value(headers, "Host"));
  if (!host.empty()) { // Browsers always send it.
    const auto address = parse_server_address("http://" + host);
    if (!address || address->authority != host ||
        !(address->is_loopback() || address->host == own_address || is_public(*address, options)))
      throw query_error{error_category::forbidden, "This server does not answer to the host [{}].", host}
          .hint("Use localhost, or name the host with --public-host.");
  }
  if (const std::string_view origin = header_value(headers, "Origin"); !origin.empty()) {
    const auto address = parse_server_address(origin);
    const bool may_be_rewritten = !options.trusted_proxies.empty(); // A proxy need not pass `Host` on.
    if (!address || !(address->authority == host || (may_be_rewritten && is_public(*address, options))))
      throw query_error{error_category::forbidden, "Requests from the site [{}] are refused.", origin};
  }
}

std::variant<const route*, http_response> permitted_route(const router& routes, http_request& request) {
  auto match = routes.match(request);
  const route* const* found = std::get_if<const route*>(&match);
  const access_role needed = found != nullptr ? (*found)->least_role : access_role::reader;
  const http_user& user = request.user;
  if (user.role >= needed)
    return match;
  if (user.role == access_role::anybody)
    return demand_for_login(request);
  return error_response({error_category::forbidden, "This call needs the role [{}], and user [{}] is a {}.",
                         name_of(needed), user.name, name_of(user.role)});
}

} // namespace volley
