#pragma once

#include "runtime/base/shared_tasks.hpp"
#include "runtime/operators/operator.hpp"

namespace volley {

struct operator_factories {
  source_factory source;
  std::vector<step_factory> steps;
  sink_factory sink;
};

/// Drives a source, some steps and a sink, once `preparation` is complete. `owner` keeps all of them valid.
std::unique_ptr<partition_run> make_pipeline(std::shared_ptr<const void> owner, shared_tasks& preparation,
                                             const operator_factories& operators, uint32_t partition);

} // namespace volley
