#pragma once

#include "actors/query_report.hpp"
#include "runtime/catalog/task_record.hpp"
#include "runtime/json/json.hpp"

/// Queries and tasks in the shapes that Druid's clients read.
namespace volley {

/// An entry of `/druid/v2/sql/queries`.
json query_summary(const query_report& query);

/// An entry of `/druid/indexer/v1/tasks`.
json task_status(const task_record& task);

/// `{"multiStageQuery": ...}`.
json stage_by_stage_report(const query_report& query);

/// What the catalog says of a task, with the stages of `known`, if there is one.
query_report report_of_task(const task_record& task, std::optional<query_report> known);

} // namespace volley
