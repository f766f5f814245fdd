#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/time/time_zone.hpp"

namespace volley {

/// What CAST does, between any types that `make_cast` allows. A value that does not convert is NULL, but a
/// number that does not fit is an error.
column cast_column(const column& input, const data_type& from, const data_type& to,
                   const time_zone& zone = {});

} // namespace volley
