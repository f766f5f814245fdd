#include "app/http/origin_guard.hpp"

#include "app/http/url.hpp"
#include "runtime/base/error.hpp"

#include <algorithm>
#include <arpa/inet.h>

namespace volley {
namespace {

bool is_loopback(const std::string& host) {
  in_addr address{};
  return host == "localhost" || host == "::1" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24U == IN_LOOPBACKNET);
}

bool is_among(const std::string& host, std::span<const std::string> hosts) {
  return std::any_of(hosts.begin(), hosts.end(), [&](const auto& name) { return lower_case(name) == host; });
}

} // namespace

void check_origin(const http_headers& headers, std::span<const std::string> public_hosts) {
  const std::string host = lower_case(header_value(headers, "Host"));
  if (!host.empty()) { // Browsers always send it.
    const auto address = parse_server_address("http://" + host);
    if (!address || !(is_loopback(address->host) || is_among(address->host, public_hosts)))
      throw query_error{error_category::forbidden, "This server does not answer to the host [{}].", host}
          .hint("Use localhost, or name the host with --public-host.");
  }
  if (const std::string_view origin = header_value(headers, "Origin"); !origin.empty()) {
    const auto address = parse_server_address(origin);
    if (!address || !(address->authority == host || is_among(address->host, public_hosts)))
      throw query_error{error_category::forbidden, "Requests from the site [{}] are refused.", origin};
  }
}

} // namespace volley
