#pragma once

#include "runtime/expressions/expression.hpp"

#include <optional>

/// Builds checked calls. Every front end goes through these, so that all agree on types and conversions.
/// A fault is a `query_error` with a hint; the front end adds the place.
namespace volley {

/// The keys and values of a lookup.
using lookup_entries = std::vector<std::pair<std::string, std::string>>;

/// What a call takes from its query. It is folded into the call's arguments, so workers need no context.
struct call_context {
  std::string time_zone = "UTC";
  int64_t now_millis = 0;
  /// Empty if there is no lookup of that name.
  std::function<std::optional<lookup_entries>(const std::string& name)> find_lookup;
};

/// Finds the function or `op`, whatever the case of its name, and converts the arguments to what it takes.
///
/// An ordinary function of multi-value arguments has a multi-value type. A predicate has the plain type
/// BOOLEAN, and is true if it is true for any element.
expression make_call(std::string_view name, std::vector<expression> arguments,
                     const call_context& context = {});

/// `input` itself if it already has the type. Multi-value input gives multi-value output.
expression make_cast(expression input, const data_type& target, const call_context& context = {});

/// The type that the branches of a CASE or a UNION both convert to, if there is one.
std::optional<data_type> common_type(const data_type& left, const data_type& right);

bool is_scalar_function(std::string_view name);
std::vector<std::string> scalar_function_names();

/// Replaces each call on literals by its value. A call that fails is left to fail if a row reaches it.
expression fold_constants(const expression& tree);

/// Both ends are included.
struct integer_range {
  int64_t min = 0;
  int64_t max = 0;
};

/// What is certain about the values of a column or an expression.
struct value_bounds {
  std::optional<integer_range> range; ///< Only for single values laid out as integers.
  bool nullable = true;
};

/// Bounds that hold for every row, given those of the columns. Unknown is always a safe answer.
value_bounds bounds_of(const expression& tree, const std::function<value_bounds(column_id)>& column_bounds);

} // namespace volley
