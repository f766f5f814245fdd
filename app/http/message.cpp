#include "app/http/message.hpp"

#include "runtime/json/json.hpp"

#include <algorithm>

namespace volley {

std::string lower_case(std::string_view text) {
  std::string lowered{text};
  for (char& letter : lowered)
    if (letter >= 'A' && letter <= 'Z')
      letter += 'a' - 'A';
  return lowered;
}

std::string_view header_value(const http_headers& headers, std::string_view name) {
  const std::string wanted = lower_case(name);
  const auto found = std::find_if(headers.begin(), headers.end(), [&](const http_header& header) {
    return lower_case(header.name) == wanted;
  });
  return found == headers.end() ? std::string_view{} : found->value;
}

std::string http_request::media_type() const {
  const std::string_view type = header_value(headers, "Content-Type");
  return lower_case(type.substr(0, type.find_first_of("; \t")));
}

json http_request::json_body() const {
  constexpr size_t most_values = 1'000'000;
  return json::parse(body, "The request's body", most_values);
}

std::string http_request::parameter_or(std::string_view name, std::string_view fallback) const {
  const auto found = query_parameters.find(name);
  return std::string{found == query_parameters.end() ? fallback : found->second};
}

http_response json_response(const json& body, unsigned status) {
  return {.status = status, .headers = {{"Content-Type", "application/json"}}, .body = body.to_string()};
}

} // namespace volley
