#pragma once

#include "app/http/message.hpp"

#include <cstdint>
#include <optional>

namespace volley {

struct request_target {
  std::vector<std::string> segments; ///< Decoded. A slash at the end adds none.
  http_parameters query;
};

std::optional<request_target> parse_target(std::string_view target);

struct server_address {
  std::string scheme;
  std::string host;      ///< In lower case, and without the brackets of an IPv6 address.
  std::string port;      ///< Empty if the URL names none.
  std::string authority; ///< The host and the port as a `Host` header spells them.
  std::string path;      ///< Without a slash at the end.
  std::string user;
  std::string password;

  bool is_loopback() const;
};

/// Of a URL such as `http://localhost:8888/prefix`.
std::optional<server_address> parse_server_address(std::string_view url);
/// Of what a user typed, which may lack the `http://`. Throws a `query_error` unless it is HTTP or HTTPS.
server_address checked_server_address(std::string_view url);

/// Escapes everything but letters, digits and `-._~`.
std::string percent_encoded(std::string_view text);

/// Undoes the escapes of a form's body, where `+` is a space. Empty if an escape is malformed.
std::optional<std::string> form_decoded(std::string_view text);

/// The fields of a form's body. Empty if an escape is malformed.
std::optional<http_parameters> parse_form(std::string_view body);

} // namespace volley
