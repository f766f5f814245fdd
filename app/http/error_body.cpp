#include "app/http/error_body.hpp"

#include <algorithm>
#include <array>

namespace volley {
namespace {

struct category_traits {
  error_category category;
  std::string_view name;
  unsigned status;
  std::string_view error_code;
  std::string_view persona = "USER";
  /// Clients recognize some errors only by the names that Druid's older exceptions gave them.
  std::string_view legacy_error;
  std::string_view legacy_class;
};

constexpr std::array categories{
    category_traits{error_category::invalid_input, "INVALID_INPUT", 400, "invalidInput"},
    category_traits{error_category::unauthorized, "UNAUTHORIZED", 401, "unauthorized"},
    category_traits{error_category::forbidden, "FORBIDDEN", 403, "forbidden"},
    category_traits{error_category::not_found, "NOT_FOUND", 404, "notFound"},
    category_traits{error_category::conflict, "CONFLICT", 409, "conflict"},
    category_traits{error_category::capacity_exceeded, "CAPACITY_EXCEEDED", 429, "legacyQueryException",
                    "OPERATOR", "Query capacity exceeded", "QueryCapacityExceededException"},
    category_traits{error_category::runtime_failure, "RUNTIME_FAILURE", 500, "general"},
    category_traits{error_category::canceled, "CANCELED", 500, "legacyQueryException", "OPERATOR",
                    "Query cancelled", "QueryInterruptedException"},
    category_traits{error_category::defensive, "DEFENSIVE", 500, "general", "DEVELOPER"},
    category_traits{error_category::unsupported, "UNSUPPORTED", 501, "general"},
    category_traits{error_category::service_unavailable, "SERVICE_UNAVAILABLE", 503, "general", "OPERATOR"},
    category_traits{error_category::timeout, "TIMEOUT", 504, "legacyQueryException", "OPERATOR",
                    "Query timeout", "QueryTimeoutException"},
};

const category_traits& traits_of(error_category category) {
  const auto found = std::find_if(categories.begin(), categories.end(),
                                  [&](const category_traits& traits) { return traits.category == category; });
  VOLLEY_ASSERT(found != categories.end());
  return *found;
}

error_category category_named(std::string_view name) {
  const auto found = std::find_if(categories.begin(), categories.end(),
                                  [&](const category_traits& traits) { return traits.name == name; });
  return found == categories.end() ? error_category::runtime_failure : found->category;
}

/// Beside Druid's keys, it holds the parts of the message, for clients that lay them out themselves.
json context_of(const query_error& error) {
  json context = json::object{};
  if (const auto& span = error.span()) {
    context.set("sourceType", "sql");
    context.set("line", std::to_string(span->line)).set("column", std::to_string(span->column));
    context.set("endLine", std::to_string(span->end_line)).set("endColumn", std::to_string(span->end_column));
  }
  context.set("message", error.message());
  if (!error.hint_text().empty())
    context.set("hint", error.hint_text());
  return context;
}

query_error error_from_json(const json& body) {
  const json* found = body.find("context");
  const json context = found != nullptr ? *found : json::object{};
  const std::string message =
      body.find("errorMessage") != nullptr ? body.at("errorMessage").text() : body.at("error").text();
  query_error error{category_named(body.text_or("category", "")), "{}", context.text_or("message", message)};
  const auto number = [&](std::string_view key) { return static_cast<uint32_t>(context.integer_or(key, 0)); };
  error.at({number("line"), number("column"), number("endLine"), number("endColumn")});
  if (const std::string code = body.text_or("errorCode", ""); message.starts_with(code + ": "))
    error.fault(code);
  return error.hint("{}", context.text_or("hint", ""));
}

} // namespace

unsigned http_status_of(error_category category) {
  return traits_of(category).status;
}

std::string error_message(const query_error& error) {
  return error.fault_name().empty() ? error.describe() : error.fault_name() + ": " + error.describe();
}

json error_body(const query_error& error) {
  const category_traits& traits = traits_of(error.category());
  json body = json::object{{"error", "druidException"},
                           {"errorCode", error.fault_name().empty() ? traits.error_code : error.fault_name()},
                           {"persona", traits.persona},
                           {"category", traits.name},
                           {"errorMessage", error_message(error)},
                           {"context", context_of(error)}};
  if (!traits.legacy_error.empty())
    body.set("error", traits.legacy_error)
        .set("errorClass", fmt::format("org.apache.druid.query.{}", traits.legacy_class))
        .set("host", nullptr);
  return body;
}

http_response error_response(const query_error& error) {
  return error_response(error, http_status_of(error.category()));
}

http_response error_response(const query_error& error, unsigned status) {
  return json_response(error_body(error), status);
}

query_error error_from_body(std::string_view body) {
  try {
    const json document = json::parse(body);
    return error_from_json(document.at("error").is_object() ? document.at("error") : document);
  } catch (const query_error&) {
    constexpr size_t bytes_shown = 500;
    return {error_category::runtime_failure, "The server answered [{}].", body.substr(0, bytes_shown)};
  }
}

json answer_of(const http_response& response) {
  if (response.status / 100 != 2)
    throw error_from_body(response.body);
  return json::parse(response.body, "The server's answer");
}

} // namespace volley
