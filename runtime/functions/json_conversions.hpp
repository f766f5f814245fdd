#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/time/time_zone.hpp"

/// SQL values to and from JSON. As in Druid, a boolean is written as 1 or 0 and a time as epoch milliseconds.
namespace volley {

/// Appends one row's value, or `null`.
void append_as_json(std::string& output, const column& values, size_t row, const data_type& type);

/// NULL stays NULL.
column to_json(const column& values, const data_type& type);

/// An object or an array is its JSON as text, and NULL as any other scalar. A scalar passes for an array of
/// one.
column from_json(const column& documents, const data_type& target, const time_zone& zone = {});

} // namespace volley
