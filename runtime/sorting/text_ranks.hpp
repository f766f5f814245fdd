#pragma once

#include "runtime/columns/column.hpp"

namespace volley {

/// The same text, coded with a dictionary that is sorted and holds each value once, so that codes compare as
/// the texts do. A column of only NULLs gets one empty entry.
column with_sorted_dictionary(const column& texts);

} // namespace volley
