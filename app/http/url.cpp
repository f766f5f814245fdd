#include "app/http/url.hpp"

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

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
  if (!parsed || parsed->encoded_host().empty() || parsed->has_userinfo() || parsed->has_query())
    return std::nullopt;
  std::string path{parsed->encoded_path()};
  // Boost.URL 1.81 ends a host such as `127.0.0.1.example` after the address, and takes the rest for the path.
  if (!path.empty() && !path.starts_with('/'))
    return std::nullopt;
  if (path.ends_with('/'))
    path.pop_back();
  return server_address{.scheme = lower_case(parsed->scheme()),
                        .host = lower_case(parsed->host_address()),
                        .port = parsed->port(),
                        .authority = lower_case(parsed->encoded_authority()),
                        .path = std::move(path)};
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

} // namespace volley
