#pragma once

#include "runtime/operators/stage_context.hpp"

/// The steps that look at one batch at a time.
namespace volley {

step_factory prepare_filter(schema::Expression::Reader condition);
step_factory prepare_projection(capnp::List<schema::Expression>::Reader outputs);
step_factory prepare_explode(schema::Explode::Reader plan);
step_factory prepare_limit(schema::Step::Limit::Reader plan);
step_factory prepare_decode(stage_context& stage, schema::Step::Decode::Reader plan);

} // namespace volley
