#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/memory/buffer.hpp"

namespace volley {

/// SQL's three truth values, in the order that makes AND a minimum and OR a maximum.
enum class truth : uint8_t { no = 0, unknown = 1, yes = 2 };

/// What predicates pass between them: a byte for each row, where a BOOLEAN column takes nine.
using truths = buffer<truth>;

constexpr truth truth_of(bool holds) {
  return holds ? truth::yes : truth::no;
}

constexpr truth opposite(truth known) {
  return static_cast<truth>(2 - static_cast<uint8_t>(known));
}

truths truths_of(const column& booleans);
column booleans_of(const truths& answers);

void set_unknown_where(const null_flags& nulls, truths& answers);
void negate(truths& answers);

} // namespace volley
