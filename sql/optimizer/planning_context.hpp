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

  /// Whether so many rows repay one more stage. Any number do under `alwaysSpill`, so that tests of few rows
  /// get the plans of many.
  bool repays_a_stage(double rows) const { return rows >= 20'000 || settings.always_spill; }
};

} // namespace volley
