#pragma once

#include "runtime/catalog/task_record.hpp"
#include "runtime/json/json.hpp"

/// Where the task calls answer differently for a native spec than for SQL.
namespace volley {

class catalog;

bool is_native(const task_record& task);

/// `query_controller` for SQL, and otherwise the spec's own.
std::string task_type(const task_record& task);

/// The one that the spec asks for, or else a new one.
std::string id_for_spec(const json& spec);

/// Records a task of the type `kill`, and runs it to its end.
void run_kill_task(catalog& tables, const std::string& task_id, const json& spec);

json task_payload(const task_record& task);

/// Druid's `ingestionStatsAndErrors`.
json native_report(const task_record& task);

} // namespace volley
