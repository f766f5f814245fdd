#pragma once

#include "app/access/role.hpp"

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace volley {

struct http_header {
  std::string name;
  std::string value;
};

using http_headers = std::vector<http_header>;

/// The value of the first header of this name, in any case. Empty if there is none.
std::string_view header_value(const http_headers& headers, std::string_view name);

using http_parameters = std::map<std::string, std::string, std::less<>>;

class json;

struct http_request {
  std::string method;
  std::string target; ///< The path and the query, as they were sent.
  http_headers headers;
  std::string body;
  http_parameters path_parameters;  ///< What stood for each `{name}` of the route's pattern, decoded.
  http_parameters query_parameters; ///< Decoded. A bare key has an empty value.
  http_user user;

  /// The `Content-Type` in lower case, without parameters such as the charset.
  std::string media_type() const;
  /// Throws a `query_error` if it is not JSON, or passes a limit.
  json json_body() const;

  std::string parameter_or(std::string_view name, std::string_view fallback) const;
  /// Whether a query parameter is there, bare or with any value but `false`.
  bool has_flag(std::string_view name) const { return parameter_or(name, "false") != "false"; }
};

struct http_response {
  unsigned status = 200;
  http_headers headers;
  std::string body;
};

http_response json_response(const json& body, unsigned status = 200);

/// With ASCII letters in lower case, as HTTP compares names.
std::string lower_case(std::string_view text);

} // namespace volley
