#pragma once

#include <cstdint>
#include <string>

/// What queries, tasks and leases are stamped with.
namespace volley {

/// A random UUID.
std::string make_unique_id();

/// The wall clock, in epoch milliseconds.
int64_t current_millis();

} // namespace volley
