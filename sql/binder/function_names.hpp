#pragma once

#include "sql/parser/syntax.hpp"

/// The functions that a query can call by name, as users are told of them.
namespace volley::binding {

struct routine {
  std::string name;
  std::string usage; ///< Empty if there is none to show.
  bool aggregates = false;
};

/// Scalar functions, aggregates and window functions, but no operators.
std::vector<routine> list_routines();

/// Suggests the closest name, or what does the work of another dialect's function.
[[noreturn]] void refuse_function(const syntax::expression& call);

} // namespace volley::binding
