#include "runtime/realtime/supervisors.hpp"

#include "runtime/catalog/documents.hpp"
#include "runtime/catalog/table_name.hpp"
#include "runtime/realtime/append_stream.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/text/secrets.hpp"
#include "runtime/text/unicode.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace volley {
namespace {

constexpr std::string_view spec_kind = "supervisor";
constexpr std::string_view state_kind = "supervisor state";
constexpr std::string_view password_property = "sasl.password";

/// librdkafka has others that would load code, run commands or read files.
constexpr std::array<std::string_view, 9> allowed_properties{
    "bootstrap.servers", "client.id",       "client.rack",       "isolation.level", "sasl.mechanism",
    "sasl.username",     password_property, "security.protocol", "ssl.ca.pem"};

const json& part_of(const json& spec, std::string_view name) {
  return spec.at("spec").at(name);
}

json object_in(const json& parent, std::string_view name) {
  const json* const found = parent.find(name);
  return found != nullptr ? *found : json::object{};
}

void refuse_if(bool is_used, std::string_view feature) {
  if (is_used)
    throw query_error{error_category::invalid_input, "A Kafka supervisor cannot use [{}].", feature}.hint(
        "It reads every message of one topic, as JSON.");
}

bool has_any(const json& parent, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view name) {
    const json* const given = parent.find(name);
    return given != nullptr && !(given->is_array() && given->elements().empty());
  });
}

/// A member whose case does not matter, in lower case.
std::string keyword_in(const json& parent, std::string_view name, std::string_view fallback) {
  return with_case(parent.text_or(name, fallback), letter_case::lower);
}

void check_servers(std::string_view servers, std::span<const std::string> allowed_servers) {
  for (size_t start = 0; start <= servers.size();) {
    const size_t end = std::min(servers.find(',', start), servers.size());
    const std::string_view server = servers.substr(start, end - start);
    if (std::ranges::count(allowed_servers, server) == 0)
      throw query_error{error_category::forbidden, "This server may not connect to Kafka at [{}].", server}
          .hint("Start it with --kafka-server HOST:PORT.");
    start =
        end == servers.size() ? end + 1 : std::min(servers.find_first_not_of(' ', end + 1), servers.size());
  }
}

std::map<std::string, std::string> read_properties(const json& given,
                                                   std::span<const std::string> allowed_servers) {
  check_servers(given.at("bootstrap.servers").text(), allowed_servers);
  std::map<std::string, std::string> properties;
  for (const auto& [name, content] : given.members()) {
    if (std::ranges::count(allowed_properties, name) == 0)
      throw query_error{error_category::invalid_input, "The consumer property [{}] cannot be set.", name}
          .hint("Those that can are {}.", fmt::join(allowed_properties, ", "));
    properties[name] = content.text();
  }
  // librdkafka's default is Kerberos, with this process's own tickets.
  if (keyword_in(given, "security.protocol", "").starts_with("sasl") &&
      given.text_or("sasl.mechanism", "") != "PLAIN" &&
      !given.text_or("sasl.mechanism", "").starts_with("SCRAM-"))
    throw query_error{error_category::invalid_input,
                      "[sasl.mechanism] must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512."};
  return properties;
}

void check_topic(const std::string& topic) {
  constexpr size_t longest_topic = 249;
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '-';
  };
  if (topic.empty() || topic.size() > longest_topic || !std::ranges::all_of(topic, is_allowed))
    throw query_error{error_category::invalid_input, "[{}] cannot be the name of a Kafka topic.", topic};
}

std::optional<data_type> type_of_dimension(const json& dimension) {
  const std::string type = dimension.is_text() ? "string" : dimension.text_or("type", "string");
  for (const auto& [name, kind] : {std::pair{"string", type_kind::text},
                                   {"long", type_kind::bigint},
                                   {"float", type_kind::float32},
                                   {"double", type_kind::float64},
                                   {"json", type_kind::json}})
    if (type == name)
      return kind;
  refuse_if(type != "auto", "a dimension of type " + type);
  return std::nullopt;
}

bool has_plain_granularity(const json& granularity) {
  const json* const unit = granularity.find("queryGranularity");
  return !granularity.boolean_or("rollup", false) && !has_any(granularity, {"intervals"}) &&
         (unit == nullptr || (unit->is_text() ? keyword_in(granularity, "queryGranularity", "")
                                              : keyword_in(*unit, "type", "")) == "none");
}

bool sorts_all_values(const json& dimensions) {
  const json* const listed = dimensions.find("dimensions");
  return listed == nullptr || std::ranges::all_of(listed->elements(), [](const json& dimension) {
           return dimension.is_text() ||
                  keyword_in(dimension, "multiValueHandling", "sorted_array") == "sorted_array";
         });
}

/// Whether a `message_layout` can say all that the spec does.
bool stores_messages_as_they_are(const json& schema, const json& format) {
  const json times = object_in(schema, "timestampSpec");
  const std::string time_format = keyword_in(times, "format", "auto");
  return (time_format == "auto" || time_format == "iso" || time_format == "millis") &&
         !has_any(times, {"missingValue"}) && !has_any(schema, {"metricsSpec"}) &&
         !has_any(object_in(schema, "transformSpec"), {"transforms", "filter"}) &&
         !has_any(format, {"flattenSpec"}) && has_plain_granularity(object_in(schema, "granularitySpec")) &&
         sorts_all_values(object_in(schema, "dimensionsSpec"));
}

json shaping_task(const json& schema, json format) {
  const json input = json::object{{"inputFormat", format.set("type", "json")}};
  return json::object{{"type", "index"}, {"spec", json::object{{"dataSchema", schema}, {"ioConfig", input}}}};
}

json with_password(json spec, const json& password) {
  json input = part_of(spec, "ioConfig");
  input.set("consumerProperties", json(input.at("consumerProperties")).set(password_property, password));
  return spec.set("spec", json(spec.at("spec")).set("ioConfig", input));
}

std::string property_of(const json& spec, std::string_view name) {
  return part_of(spec, "ioConfig").at("consumerProperties").text_or(name, "");
}

message_layout read_layout(const json& schema) {
  const json times = object_in(schema, "timestampSpec");
  const json dimensions = object_in(schema, "dimensionsSpec");
  message_layout layout{.time_field = times.text_or("column", "timestamp")};
  if (const json* listed = dimensions.find("dimensions"))
    for (const json& dimension : listed->elements())
      layout.listed_fields[dimension.is_text() ? dimension.text() : dimension.at("name").text()] =
          type_of_dimension(dimension);
  layout.takes_other_fields = layout.listed_fields.empty() ||
                              dimensions.boolean_or("useSchemaDiscovery", false) ||
                              dimensions.boolean_or("includeAllDimensions", false);
  layout.excluded_fields = dimensions.texts_of("dimensionExclusions");
  return layout;
}

} // namespace

supervisor_spec supervisor_spec::parse(const json& spec, std::span<const std::string> allowed_servers) {
  refuse_if(spec.at("type").text() != "kafka", "the type " + spec.at("type").text());
  const json& input = part_of(spec, "ioConfig");
  for (const char* name : {"topicPattern", "lateMessageRejectionPeriod", "lateMessageRejectionStartDateTime",
                           "earlyMessageRejectionPeriod"})
    refuse_if(input.find(name) != nullptr, name);
  const json& schema = part_of(spec, "dataSchema");
  refuse_if(schema.find("parser") != nullptr, "parser");
  const json format = object_in(input, "inputFormat");
  refuse_if(format.text_or("type", "json") != "json", "the input format " + format.text_or("type", ""));

  supervisor_spec parsed{.id = spec.text_or("id", table_of_supervisor(spec)),
                         .table = table_of_supervisor(spec),
                         .topic = topic_of_supervisor(spec),
                         .consumer_properties =
                             read_properties(input.at("consumerProperties"), allowed_servers),
                         .layout = read_layout(schema),
                         .starts_at_earliest = input.boolean_or("useEarliestOffset", false),
                         .is_suspended = spec.boolean_or("suspended", false)};
  if (!stores_messages_as_they_are(schema, format))
    parsed.shaping = shaping_task(schema, format);
  check_request({.table = parsed.table});
  check_table_name(parsed.id);
  check_topic(parsed.topic);
  return parsed;
}

supervisor_health health_of(const json& spec, const supervisor_state& state) {
  if (spec.boolean_or("suspended", false))
    return {.state = "SUSPENDED", .is_suspended = true};
  if (!state.error.empty())
    return {.state = "UNHEALTHY_SUPERVISOR", .is_healthy = false};
  return {.state = state.has_started ? "RUNNING" : "PENDING"};
}

std::map<std::string, json> read_supervisors(catalog& tables) {
  std::map<std::string, json> specs;
  for (const auto& [id, content] : read_documents(tables, spec_kind))
    specs.emplace(id, json::parse(content));
  return specs;
}

std::string save_supervisor(catalog& tables, json spec, std::span<const std::string> allowed_servers) {
  const supervisor_spec parsed = supervisor_spec::parse(spec, allowed_servers);
  const std::map<std::string, json> stored = read_supervisors(tables);
  if (const std::string password = property_of(spec, password_property);
      !password.empty() && password == property_of(without_password(spec), password_property)) {
    const auto before = stored.find(parsed.id);
    if (before == stored.end() ||
        property_of(before->second, "bootstrap.servers") != property_of(spec, "bootstrap.servers"))
      throw query_error{error_category::invalid_input, "Give [{}] in full, since the servers are new.",
                        password_property};
    spec = with_password(spec, property_of(before->second, password_property));
  }
  for (const auto& [id, other] : stored)
    if (id != parsed.id && table_of_supervisor(other) == parsed.table)
      throw query_error{error_category::conflict, "Supervisor [{}] already fills table [{}].", id,
                        parsed.table};
  suspend_supervisor(tables, parsed.id, spec, parsed.is_suspended);
  return parsed.id;
}

void suspend_supervisor(catalog& tables, const std::string& id, json spec, bool is_suspended) {
  write_document(tables, spec_kind, id, spec.set("suspended", is_suspended).to_string());
}

void terminate_supervisor(catalog& tables, const std::string& id) {
  erase_document(tables, spec_kind, id);
  erase_document(tables, state_kind, id);
}

void reset_offsets(catalog& tables, const std::string& table_name) {
  tables.write([&](database& writer) {
    writer.execute("DELETE FROM stream_offsets WHERE table_name = $1", {table_name});
  });
}

void move_offsets(catalog& tables, const json& spec, const std::map<int64_t, int64_t>& offsets) {
  tables.write([&](database& writer) {
    for (const auto& [partition, offset] : offsets)
      if (writer
              .query("UPDATE stream_offsets SET next_offset = $1 WHERE table_name = $2 AND topic = $3 AND "
                     "partition_number = $4 RETURNING 1",
                     {offset, table_of_supervisor(spec), topic_of_supervisor(spec), partition})
              .empty())
        throw query_error{error_category::invalid_input, "The supervisor has not read a partition [{}].",
                          partition};
  });
}

supervisor_state read_supervisor_state(catalog& tables, const std::string& id) {
  std::optional<std::string> content;
  tables.read([&](database& reader) { content = read_document(reader, state_kind, id); });
  if (!content)
    return {};
  const json stored = json::parse(*content);
  supervisor_state state{.has_started = true, .error = stored.at("error").text()};
  for (const auto& [partition, offset] : stored.at("latestOffsets").members())
    state.latest_offsets[parse_integer(partition).value()] = offset.integer();
  return state;
}

void write_supervisor_state(catalog& tables, const std::string& id, const supervisor_state& state) {
  json::object offsets;
  for (const auto& [partition, offset] : state.latest_offsets)
    offsets.push_back({std::to_string(partition), offset});
  write_document(tables, state_kind, id,
                 json{json::object{{"error", state.error}, {"latestOffsets", offsets}}}.to_string());
}

std::string table_of_supervisor(const json& spec) {
  return part_of(spec, "dataSchema").at("dataSource").text();
}

std::string topic_of_supervisor(const json& spec) {
  return part_of(spec, "ioConfig").at("topic").text();
}

json without_password(const json& spec) {
  return json::parse(without_secrets(spec.to_string()));
}

} // namespace volley
