#pragma once

#include "actors/query_report.hpp"
#include "runtime/json/json.hpp"

namespace volley {

/// Druid's `{"multiStageQuery": ...}`. Unless they are null, `error` tells why the query failed, and
/// `results` is the last thing in the report.
json multi_stage_report(const query_report& query, const json& error, const json& results = {});

} // namespace volley
