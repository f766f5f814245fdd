#include "app/http/router.hpp"

#include "app/http/error_body.hpp"
#include "app/http/url.hpp"

namespace volley {
namespace {

std::optional<http_parameters> match_path(std::span<const std::string> pattern,
                                          std::span<const std::string> path) {
  if (pattern.size() != path.size())
    return std::nullopt;
  http_parameters parameters;
  for (size_t index = 0; index < path.size(); ++index) {
    const std::string& expected = pattern[index];
    if (expected.starts_with('{'))
      parameters[expected.substr(1, expected.size() - 2)] = path[index];
    else if (expected != path[index])
      return std::nullopt;
  }
  return parameters;
}

} // namespace

void router::add(std::string method, std::string_view pattern, access_role least_role, route_handler handler,
                 body_use body) {
  std::vector<std::string> segments;
  for (size_t start = 1; start < pattern.size(); start += segments.back().size() + 1)
    segments.emplace_back(pattern.substr(start, pattern.find('/', start) - start));
  routes_.push_back(
      {std::move(method), std::string{pattern}, least_role, std::move(handler), body, std::move(segments)});
}

std::variant<const route*, http_response> router::match(http_request& request) const {
  std::optional<request_target> target = parse_target(request.target);
  if (!target)
    return error_response({error_category::invalid_input, "[{}] is not a valid path.", request.target});

  std::string allowed;
  for (const route& candidate : routes_) {
    std::optional<http_parameters> parameters = match_path(candidate.segments, target->segments);
    if (!parameters)
      continue;
    if (candidate.method == request.method || (candidate.method == "GET" && request.method == "HEAD")) {
      request.path_parameters = std::move(*parameters);
      request.query_parameters = std::move(target->query);
      return &candidate;
    }
    allowed += (allowed.empty() ? "" : ", ") + candidate.method;
  }
  if (allowed.empty())
    return error_response(
        query_error{error_category::not_found, "There is nothing at [{}].", request.target}.hint(
            "Queries go to POST /druid/v2/sql."));
  http_response refusal = error_response(
      {error_category::invalid_input, "[{}] takes {}, not {}.", request.target, allowed, request.method},
      405);
  refusal.headers.push_back({"Allow", allowed});
  return refusal;
}

} // namespace volley
