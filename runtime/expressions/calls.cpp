#include "runtime/expressions/calls.hpp"

#include "runtime/base/error.hpp"
#include "runtime/expressions/call_building.hpp"
#include "runtime/functions/registry.hpp"

#include <cmath>

namespace volley {
namespace {

bool is_finite_number(const expression& tree) {
  return tree.is_literal() && (tree.constant().is_integer() ||
                               (tree.constant().is_real() && std::isfinite(tree.constant().real())));
}

} // namespace

expression make_call(std::string_view name, std::vector<expression> arguments, const call_context& context) {
  const scalar_function& function = scalar_functions().at(name);
  const bool on_finite_numbers = std::ranges::all_of(arguments, is_finite_number);
  call_site site{function.doc, std::move(arguments), context};
  expression call = function.code.bind(site);
  if (on_finite_numbers && call.is_literal() && call.constant().is_real() && !is_finite_number(call))
    throw query_error{error_category::invalid_input, "[{}] of these constants is not a finite number.",
                      site.name()}
        .hint("If that is meant, write CAST('NaN' AS DOUBLE) or CAST('Infinity' AS DOUBLE).");
  return call;
}

bool is_scalar_function(std::string_view name) {
  return scalar_functions().find(name) != nullptr;
}

std::vector<std::string> scalar_function_names() {
  return scalar_functions().names();
}

expression fold_constants(const expression& tree) {
  if (!tree.is_call())
    return tree;
  std::vector<expression> arguments;
  arguments.reserve(tree.arguments().size());
  for (const expression& argument : tree.arguments())
    arguments.push_back(fold_constants(argument));
  const expression call = arguments == tree.arguments() ? tree : tree.with_arguments(std::move(arguments));
  return evaluate_constant_call(call).value_or(call);
}

} // namespace volley
