#pragma once

#include "runtime/columns/column.hpp"

/// Gives every layout a form that can be hashed, compared and sorted as integers or as bytes.
namespace volley {

/// Integers that are equal and ordered as `compare_reals` has the reals.
column reals_as_ordered_integers(const column& reals);
column ordered_integers_as_reals(const column& integers);

/// Text whose bytes are equal and ordered as the lists or structs are. NULL stays NULL.
column encode_nested(const column& nested);
column decode_nested(const column& encoded, const data_type& type);

/// Integers for numbers and text for the rest, by the functions above.
column as_key(const column& values);
column from_key(const column& key, const data_type& type);

} // namespace volley
