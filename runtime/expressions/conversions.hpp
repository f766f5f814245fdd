#pragma once

#include "runtime/expressions/calls.hpp"

/// Which types convert to which. `common_type` and `make_cast` belong here too, and are in calls.hpp.
namespace volley {

/// The type of each value of a multi-value type; any other type as it is.
data_type single_type(const data_type& type);

/// Whether it is a boolean, a number, a text or a time.
bool is_plain_scalar(const data_type& type);

/// Whether a function that takes `to` accepts `from`. Druid is lax: nearly any scalar passes for another.
bool converts_implicitly(const data_type& from, const data_type& to);

/// Whether each value of `from` already is the same value of `to`, bit for bit.
bool is_stored_alike(const data_type& from, const data_type& to);

/// Like `make_cast`, but with no CAST where the values would not change, so that a column stays a column.
expression convert_argument(const expression& input, const data_type& target, const call_context& context);

} // namespace volley
