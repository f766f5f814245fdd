#pragma once

#include "app/http/server.hpp"

/// What a request must pass before its body is read.
namespace volley {

/// Listening on loopback keeps other machines out, but not the pages in a local browser. They can post to
/// any address, and can point a name of their own at this one. So a request must be addressed to loopback, to
/// `own_address` or to a public host, and come from no other site. Throws a `query_error` otherwise.
void check_origin(const http_headers& headers, const listen_options& options, const std::string& own_address);

/// The route, if `request.user` may take it, or else the refusal to send. It fills in the request's
/// parameters. Somebody who has not logged in learns nothing else, not even which routes exist.
std::variant<const route*, http_response> permitted_route(const router& routes, http_request& request);

} // namespace volley
