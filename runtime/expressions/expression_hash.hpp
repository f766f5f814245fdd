#pragma once

#include "runtime/expressions/expression.hpp"

namespace volley {

/// For sets and maps of expressions.
struct expression_hash {
  size_t operator()(const expression& tree) const { return tree.hash(); }
};

} // namespace volley
