#pragma once

#include "runtime/expressions/expression.hpp"
#include "schema/plan.capnp.h"

namespace volley {

void write(const expression& tree, schema::Expression::Builder output);
expression read_expression(schema::Expression::Reader input);
std::vector<expression> read_expressions(capnp::List<schema::Expression>::Reader input);

} // namespace volley
