#pragma once

#include "runtime/catalog/catalog.hpp"
#include "runtime/json/json.hpp"
#include "runtime/realtime/append_request.hpp"

/// Druid's Kafka supervisors. Their specs and their state are in the catalog, so any broker can show or
/// change them.
namespace volley {

struct supervisor_spec {
  std::string id;
  std::string table;
  std::string topic;
  std::map<std::string, std::string> consumer_properties;
  message_layout layout;
  bool starts_at_earliest = false;
  bool is_suspended = false;

  /// Refuses what it would have to ignore, and any Kafka server that `allowed_servers` does not list.
  static supervisor_spec parse(const json& spec, std::span<const std::string> allowed_servers);
};

/// What the broker that runs a supervisor last said of it.
struct supervisor_state {
  bool has_started = false;
  std::string error;                         ///< Empty while all is well.
  std::map<int64_t, int64_t> latest_offsets; ///< By partition.

  bool operator==(const supervisor_state&) const = default;
};

/// By id.
std::map<std::string, json> read_supervisors(catalog& tables);
/// Checks a spec, adds or replaces it, and returns its id. A table has at most one.
std::string save_supervisor(catalog& tables, const json& spec, std::span<const std::string> allowed_servers);
void suspend_supervisor(catalog& tables, const std::string& id, json spec, bool is_suspended);
/// Its offsets stay, so another for the same table and topic carries on from them.
void terminate_supervisor(catalog& tables, const std::string& id);
/// Forgets a table's offsets.
void reset_offsets(catalog& tables, const std::string& table_name);

supervisor_state read_supervisor_state(catalog& tables, const std::string& id);
void write_supervisor_state(catalog& tables, const std::string& id, const supervisor_state& state);

/// Of a spec that was checked when it was saved.
std::string table_of_supervisor(const json& spec);
std::string topic_of_supervisor(const json& spec);
json without_password(json spec);

} // namespace volley
