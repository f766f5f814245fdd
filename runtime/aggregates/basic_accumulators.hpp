#pragma once

#include "runtime/aggregates/accumulator.hpp"

namespace volley {

/// COUNT, and SUM, MIN, MAX and BIT_ aggregates of numbers, whose state is one number. Null for any other.
std::unique_ptr<accumulator> make_basic_accumulator(const accumulator_spec& spec);

} // namespace volley
