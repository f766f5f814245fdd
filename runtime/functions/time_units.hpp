#pragma once

#include "runtime/expressions/calls.hpp"

namespace volley {

/// What EXTRACT can take from a time.
struct time_field {
  std::string_view name;
  /// It is the same for all local times that round down to one multiple of this.
  int64_t grain_millis = 1;
  int64_t (*of)(int64_t local_millis) = nullptr;
  /// Its range, if it starts over; otherwise it never falls as time goes on.
  std::optional<integer_range> cycle;
};

/// Case is ignored, and an unknown name is a `query_error`.
const time_field& time_field_named(std::string_view name);

/// The ISO 8601 period of a unit such as `DAY` or `quarter`. An unknown one is a `query_error`.
std::string period_of_unit(std::string_view unit);

} // namespace volley
