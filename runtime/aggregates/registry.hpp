#pragma once

#include "runtime/aggregates/accumulator.hpp"

namespace volley {

/// The accumulator of any aggregate that `make_aggregate_call` names, other than a basic one.
std::unique_ptr<accumulator> make_registered_accumulator(const accumulator_spec& spec);

} // namespace volley
