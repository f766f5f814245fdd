#include "runtime/expressions/call_building.hpp"

#include "runtime/base/error.hpp"
#include "runtime/expressions/evaluator.hpp"

namespace volley {
namespace {

bool sees_whole_rows(std::string_view function) {
  return function == multi_value_op::to_array || function == multi_value_op::from_array ||
         function == multi_value_op::single_value;
}

bool is_multi_value(const expression& tree) {
  return tree.type().is_multi_value();
}

/// A multi-value type names only a kind, so it cannot describe values of a type with parameters.
bool fits_multi_value(const data_type& type) {
  return type.fields().empty() && type.kind() != type_kind::decimal;
}

bool tests_elements(const expression& tree) {
  return tree.type().kind() == type_kind::boolean &&
         (maps_elements(tree) || std::ranges::any_of(tree.arguments(), tests_elements));
}

expression folded(const expression& call) {
  return evaluate_constant_call(call).value_or(call);
}

expression plain_call(std::string_view function, std::vector<expression> arguments, data_type type) {
  return folded(expression::call(std::string{function}, std::move(arguments), std::move(type)));
}

} // namespace

expression build_call(std::string_view function, std::vector<expression> arguments, const data_type& result) {
  if (sees_whole_rows(function))
    return plain_call(function, std::move(arguments), result);
  for (expression& argument : arguments)
    argument = (fits_multi_value(result) ? with_every_value : as_single_value)(std::move(argument));
  const bool chooses_text_by_element = function == op::choose && result.kind() == type_kind::text &&
                                       std::ranges::any_of(arguments, tests_elements);
  if (result.kind() == type_kind::boolean ||
      !(chooses_text_by_element || std::ranges::any_of(arguments, is_multi_value)))
    return plain_call(function, std::move(arguments), result);
  const expression mapped = plain_call(function, std::move(arguments), data_type::multi_value(result.kind()));
  return result.kind() == type_kind::text ? mapped : as_single_value(mapped);
}

expression as_single_value(expression input) {
  if (!is_multi_value(input))
    return input;
  const data_type element = input.type().element();
  return plain_call(multi_value_op::single_value, {std::move(input)}, element);
}

expression with_every_value(expression input) {
  if (input.is_call(multi_value_op::single_value) && input.type().kind() != type_kind::text)
    return input.arguments().front();
  return input;
}

bool maps_elements(const expression& tree) {
  return tree.is_call() && !sees_whole_rows(tree.function()) &&
         (is_multi_value(tree) || std::ranges::any_of(tree.arguments(), is_multi_value));
}

std::optional<expression> evaluate_constant_call(const expression& call) {
  // A larger value is cheaper to compute on each worker than to copy with the plan.
  constexpr size_t most_folded_text_bytes = size_t{1} << 20;
  if (!call.is_call() || !std::ranges::all_of(call.arguments(), &expression::is_literal))
    return std::nullopt;
  try {
    const column result = evaluator{call}.evaluate(batch{.rows = 1});
    if (result.physical_layout() == layout::texts && result.text(0).size() > most_folded_text_bytes)
      return std::nullopt;
    return expression::literal(result.value_at(0), call.type());
  } catch (const query_error&) {
    return std::nullopt;
  }
}

} // namespace volley
