#include "sql/ingestion/ingestion_spec.hpp"

#include "runtime/base/error.hpp"
#include "sql/parser/lexer.hpp"

namespace volley::native {
namespace {

/// The object `name` of `parent`, which may be missing, with each of `defaults` that it lacks.
json filled(const json& parent, std::string_view name, const json::object& defaults) {
  json part = parent.find(name) != nullptr ? parent.at(name) : json(json::object{});
  for (const auto& [key, fallback] : defaults)
    if (part.find(key) == nullptr)
      part.set(key, fallback);
  return part;
}

json complete_dimension(const json& written) {
  json dimension = json::object{{"type", written.is_text() ? "string" : written.text_or("type", "string")},
                                {"name", written.is_text() ? written : written.at("name")}};
  const json given = written.is_text() ? dimension : written;
  const std::string handling = in_capitals(given.text_or("multiValueHandling", "SORTED_ARRAY"));
  if (handling != "SORTED_ARRAY" && handling != "SORTED_SET" && handling != "ARRAY")
    throw query_error{error_category::invalid_input, "There is no multiValueHandling [{}].", handling}.hint(
        "Use SORTED_ARRAY, SORTED_SET or ARRAY.");
  return dimension.set("multiValueHandling", handling)
      .set("createBitmapIndex", given.boolean_or("createBitmapIndex", dimension.at("type") == "string"));
}

json complete_schema(json schema) {
  json dimensions = filled(schema, "dimensionsSpec",
                           {{"dimensions", json::array{}},
                            {"dimensionExclusions", json::array{}},
                            {"includeAllDimensions", false},
                            {"useSchemaDiscovery", false}});
  json::array listed;
  for (const json& written : dimensions.at("dimensions").elements())
    listed.push_back(complete_dimension(written));
  schema.set("timestampSpec", filled(schema, "timestampSpec", {{"column", "timestamp"}, {"format", "auto"}}));
  schema.set("dimensionsSpec", dimensions.set("dimensions", listed));
  if (schema.find("metricsSpec") == nullptr)
    schema.set("metricsSpec", json::array{});
  schema.set("granularitySpec", filled(schema, "granularitySpec",
                                       {{"type", "uniform"},
                                        {"segmentGranularity", "DAY"},
                                        {"queryGranularity", "NONE"},
                                        {"rollup", true},
                                        {"intervals", json::array{}}}));
  return schema.set("transformSpec", filled(schema, "transformSpec", {{"transforms", json::array{}}}));
}

} // namespace

bool is_spec(std::string_view text) {
  const size_t start = text.find_first_not_of(" \t\r\n");
  return start != std::string_view::npos && text[start] == '{';
}

std::string task_type_of(std::string_view text) {
  return is_spec(text) ? json::parse(text).at("type").text() : "query_controller";
}

json with_defaults(const json& task) {
  const std::string& type = task.at("type").text();
  if (type != "index_parallel" && type != "index")
    throw query_error{error_category::unsupported, "Task type [{}] is not supported.", type}.hint(
        "Use index_parallel, or post SQL to /druid/v2/sql/task.");
  const json& given = task.at("spec");
  const json spec = json::object{
      {"dataSchema", complete_schema(given.at("dataSchema"))},
      {"ioConfig",
       filled(given, "ioConfig", {{"type", type}, {"appendToExisting", false}, {"dropExisting", false}})},
      {"tuningConfig", filled(given, "tuningConfig", {{"type", type}, {"maxParseExceptions", 0}})}};
  return json(task).set("spec", spec);
}

} // namespace volley::native
