#pragma once

#include "runtime/expressions/expression.hpp"

#include <optional>

/// How multi-value arguments and literals shape a call whose arguments have been converted.
///
/// An ordinary function of a multi-value argument applies to each element, and gives multi-value text, a
/// predicate that holds if it holds for any element, or a value of another type inside `MV_ONLY`. An
/// ordinary function around that one takes the `MV_ONLY` off again, so `LENGTH(tags) > 3` tries each tag.
namespace volley {

/// The only calls that see a multi-value row whole. Every `MV_` function is spelled with them.
namespace multi_value_op {
inline constexpr const char* to_array = "MV_TO_ARRAY";
inline constexpr const char* from_array = "ARRAY_TO_MV";
inline constexpr const char* single_value = "MV_ONLY";
} // namespace multi_value_op

/// `result` is the type for single values. A call on literals becomes its value, unless it fails.
expression build_call(std::string_view function, std::vector<expression> arguments, const data_type& result);

/// `input` itself unless it is multi-value.
expression as_single_value(expression input);

/// Undoes the `MV_ONLY` that `build_call` puts around a result that is not text.
expression with_every_value(expression input);

/// Whether it is a call that applies to each element of a multi-value argument.
bool maps_elements(const expression& tree);

/// The value of a call on literals, or nothing if it is no such call or fails.
std::optional<expression> evaluate_constant_call(const expression& call);

} // namespace volley
