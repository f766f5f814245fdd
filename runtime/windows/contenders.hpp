#pragma once

#include "runtime/operators/stage_context.hpp"

namespace volley {

/// For a query that wants only the first rows of each window partition: drops, before they are shuffled, the
/// rows that enough others have already beaten.
step_factory prepare_contenders(stage_context& stage, schema::Contenders::Reader plan);

} // namespace volley
