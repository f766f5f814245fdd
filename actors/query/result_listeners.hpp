#pragma once

#include "actors/engine.hpp"
#include "actors/flow/result_cache.hpp"

/// Listeners that a controller puts before its client's.
namespace volley {

/// Passes everything on, and stores the result if it is whole and small.
std::shared_ptr<query_listener> filling_cache(std::shared_ptr<query_listener> client, result_cache& cache,
                                              std::string key);

/// What a query that answers with its own report needs.
struct report_request {
  const query_report& report; ///< It must be final by `on_end`.
  std::string result_format;  ///< The client's.
  uint64_t most_bytes = 0;
};

/// `EXPLAIN ANALYZE`: drops the rows, and gives one for each stage.
std::shared_ptr<query_listener> giving_stage_rows(std::shared_ptr<query_listener> client,
                                                  report_request wanted);

/// `fullReport`: gives one cell, the report with the rows inside. It must be given them as `array`.
std::shared_ptr<query_listener> giving_full_report(std::shared_ptr<query_listener> client,
                                                   report_request wanted);

} // namespace volley
