#pragma once

#include "runtime/operators/stage_context.hpp"

namespace volley {

/// Sorts the buckets that a partition collected, one after the other, and computes window functions over
/// them.
source_factory prepare_window(stage_context& stage, schema::Window::Reader plan);

} // namespace volley
