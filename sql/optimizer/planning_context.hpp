#pragma once

#include "sql/optimizer/statistics.hpp"
#include "sql/query_settings.hpp"

namespace volley {

/// What the rules and the split into stages may consult while they plan one query.
struct planning_context {
  const query_settings& settings;
  uint64_t memory_bytes = 0; ///< Of each worker.
  column_ids& ids;
  plan_statistics statistics;
};

} // namespace volley
