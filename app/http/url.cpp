#include "app/http/url.hpp"

#include "runtime/base/error.hpp"

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include <arpa/inet.h>

namespace volley {

namespace urls = boost::urls;

std::optional<request_target> parse_target(std::string_view target) {
  const auto url = urls::parse_origin_form(target);
  if (!url)
    return std::nullopt;
  request_target parsed;
  for (std::string segment : url->segments())
    parsed.segments.push_back(std::move(segment));
  if (!parsed.segments.empty() && parsed.segments.back().empty())
    parsed.segments.pop_back();
  for (const auto& parameter : url->encoded_params())
    parsed.query[parameter.key.decode()] = form_decoded(parameter.value).value_or("");
  return parsed;
}

std::optional<server_address> parse_server_address(std::string_view url) {
  const auto parsed = urls::parse_absolute_uri(url);
  if (!parsed || parsed->encoded_host().empty() || parsed->has_query())
    return std::nullopt;
  std::string path{parsed->encoded_path()};
  // Boost.URL 1.81 ends a host such as `127.0.0.1.example` after the address, and takes the rest for the
  // path.
  if (!path.empty() && !path.starts_with('/'))
    return std::nullopt;
  if (path.ends_with('/'))
    path.pop_back();
  return server_address{.scheme = lower_case(parsed->scheme()),
                        .host = lower_case(parsed->host_address()),
                        .port = parsed->port(),
                        .authority = lower_case(parsed->encoded_host_and_port()),
                        .path = std::move(path),
                        .user = parsed->user(),
                        .password = parsed->password()};
}

server_address checked_server_address(std::string_view url) {
  const bool has_scheme = url.find("://") != std::string_view::npos;
  const auto address = parse_server_address(fmt::format("{}{}", has_scheme ? "" : "http://", url));
  if (address && (address->scheme == "http" || address->scheme == "https"))
    return *address;
  const std::string_view without_login = url.substr(url.rfind('@') + 1);
  throw query_error{error_category::invalid_input, "[{}] is not the HTTP address of a server.", without_login}
      .hint("One looks like http://localhost:8888 or https://user@host:8888.");
}

bool server_address::is_loopback() const {
  in_addr address{};
  return host == "localhost" || host == "::1" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24U == IN_LOOPBACKNET);
}

std::string percent_encoded(std::string_view text) {
  return urls::encode(text, urls::unreserved_chars);
}

std::optional<std::string> form_decoded(std::string_view text) {
  const auto encoded = urls::make_pct_string_view(text);
  if (!encoded)
    return std::nullopt;
  return encoded->decode(urls::encoding_opts{/*space_as_plus=*/true});
}

std::optional<http_parameters> parse_form(std::string_view body) {
  http_parameters fields;
  for (size_t start = 0, end = 0; start < body.size(); start = end + 1) {
    end = std::min(body.find('&', start), body.size());
    const std::string_view field = body.substr(start, end - start);
    const size_t equals = field.find('=');
    const std::optional<std::string> name = form_decoded(field.substr(0, equals));
    const std::optional<std::string> text =
        form_decoded(equals == std::string_view::npos ? "" : field.substr(equals + 1));
    if (!name || !text)
      return std::nullopt;
    fields[*name] = *text;
  }
  return fields;
}

} // namespace volley
