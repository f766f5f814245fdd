#pragma once

#include "actors/engine_options.hpp"

namespace volley {

/// Checks the options, and fills in those left to be derived from the machine or its cgroup.
engine_options resolve_options(engine_options options);

/// What queries may hold: the process's memory less what the process itself needs. `options` are resolved.
uint64_t query_memory_bytes(const engine_options& options);

} // namespace volley
