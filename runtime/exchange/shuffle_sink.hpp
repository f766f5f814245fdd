#pragma once

#include "runtime/operators/stage_context.hpp"

namespace volley {

sink_factory prepare_shuffle(stage_context& stage, schema::Output::Shuffle::Reader plan);

} // namespace volley
