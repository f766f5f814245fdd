#pragma once

#include "app/http/message.hpp"

#include <span>

namespace volley {

/// Listening on loopback keeps other machines out, but not the pages in a local browser. They can post to
/// any address, and can point a name of their own at this one. So a request must be addressed to loopback or
/// to one of `public_hosts`, and come from no other site. Throws a `query_error` otherwise.
void check_origin(const http_headers& headers, std::span<const std::string> public_hosts);

} // namespace volley
