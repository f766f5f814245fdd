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
  /// If the messages are not stored as they are: the batch task that says what becomes of them, less its
  /// source.
  std::optional<json> shaping;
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

struct supervisor_health {
  std::string state; ///< As Druid names it.
  bool is_healthy = true;
  bool is_suspended = false;
};

supervisor_health health_of(const json& spec, const supervisor_state& state);

/// By id.
std::map<std::string, json> read_supervisors(catalog& tables);
/// Checks a spec, adds or replaces it, and returns its id. A table has at most one. A password that
/// `without_password` hid stays as it was, if the servers do too.
std::string save_supervisor(catalog& tables, json spec, std::span<const std::string> allowed_servers);
void suspend_supervisor(catalog& tables, const std::string& id, json spec, bool is_suspended);
/// Its offsets stay, so another for the same table and topic carries on from them.
void terminate_supervisor(catalog& tables, const std::string& id);
/// Forgets a table's offsets.
void reset_offsets(catalog& tables, const std::string& table_name);
/// Makes the reading of some partitions go on from elsewhere.
void move_offsets(catalog& tables, const json& spec, const std::map<int64_t, int64_t>& offsets);

supervisor_state read_supervisor_state(catalog& tables, const std::string& id);
void write_supervisor_state(catalog& tables, const std::string& id, const supervisor_state& state);

/// Of a spec that was checked when it was saved.
std::string table_of_supervisor(const json& spec);
std::string topic_of_supervisor(const json& spec);
json without_password(const json& spec);

} // namespace volley
