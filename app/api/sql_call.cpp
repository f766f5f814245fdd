#include "app/api/sql_call.hpp"

#include "app/api/json_value.hpp"
#include "app/http/url.hpp"
#include "runtime/base/error.hpp"
#include "runtime/json/json.hpp"

namespace volley {
namespace {

json json_of(const value& content) {
  if (content.is_integer())
    return content.integer();
  if (content.is_real())
    return content.real();
  return content.is_text() ? json{content.text()} : json{};
}

std::vector<sql_parameter> read_parameters(const json& body) {
  std::vector<sql_parameter> parameters;
  const json* given = body.find("parameters");
  if (given == nullptr)
    return parameters;
  const auto refuse = [] {
    return query_error{error_category::invalid_input, "Field [parameters] must be an array of objects."}.hint(
        "{}", R"(Each looks like {"type":"VARCHAR","value":"a"}.)");
  };
  if (!given->is_array())
    throw refuse();
  for (const json& parameter : given->elements()) {
    if (!parameter.is_object())
      throw refuse();
    const json* content = parameter.find("value");
    parameters.push_back({parameter.at("type").text(), content != nullptr ? value_of(*content) : value{}});
  }
  return parameters;
}

sql_call call_of(const json& body) {
  if (!body.is_object() || body.find("query") == nullptr || !body.at("query").is_text())
    throw query_error{error_category::invalid_input, "The request needs the field [query], which holds SQL."}
        .hint("{}", R"(Send {"query":"SELECT 1"}.)");
  sql_call call{.request = {.text = body.at("query").text(),
                            .parameters = read_parameters(body),
                            .context = read_context(body),
                            .result_format = body.text_or("resultFormat", "object")},
                .headers = {.names = body.boolean_or("header", false),
                            .types = body.boolean_or("typesHeader", false),
                            .sql_types = body.boolean_or("sqlTypesHeader", false)}};
  // The envelope refuses a bad format or choice of headers; better now than once the query has started.
  [[maybe_unused]] const result_envelope trial{{.format = call.request.result_format}, call.headers};
  return call;
}

http_response refusal(unsigned status, std::string_view message) {
  return json_response(json::object{{"error", message}}, status);
}

std::variant<sql_call, http_response> read_json_call(const http_request& request) {
  json body;
  try {
    body = request.json_body();
  } catch (const query_error& error) {
    return refusal(400, error.describe());
  }
  return call_of(body);
}

} // namespace

query_context read_context(const json& body) {
  query_context context;
  const json* given = body.find("context");
  if (given == nullptr)
    return context;
  if (!given->is_object())
    throw query_error{error_category::invalid_input, "Field [context] must be an object."};
  for (const json_member& setting : given->members())
    if (!setting.value.is_null())
      context[setting.name] = value_of(setting.value);
  return context;
}

std::variant<sql_call, http_response> read_sql_call(const http_request& request) {
  constexpr std::string_view form_type = "application/x-www-form-urlencoded";
  const std::string type = request.media_type();
  if (type != "application/json" && type != "text/plain" && type != form_type)
    return refusal(type.empty() ? 400 : 415,
                   fmt::format("The Content-Type must be application/json, text/plain or {}.", form_type));
  if (request.body.empty())
    return refusal(400, "The request's body is empty.");
  // `curl -d` calls every body a form, and no SQL starts with a brace.
  if (type == "application/json" || (type == form_type && request.body.starts_with('{')))
    return read_json_call(request);
  const std::optional<std::string> sql = type == form_type ? form_decoded(request.body) : request.body;
  if (!sql)
    return refusal(400, "The body is not URL-encoded. To send SQL as it is, set Content-Type: text/plain.");
  return sql_call{.request = {.text = *sql}};
}

std::string sql_call_body(const sql_call& call) {
  json context = json::object{};
  for (const auto& [name, content] : call.request.context)
    context.set(name, json_of(content));
  const json body = json::object{{"query", call.request.text},
                                 {"resultFormat", call.request.result_format},
                                 {"header", call.headers.names},
                                 {"typesHeader", call.headers.types},
                                 {"sqlTypesHeader", call.headers.sql_types},
                                 {"context", context}};
  return body.to_string();
}

} // namespace volley
