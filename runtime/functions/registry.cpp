#include "runtime/functions/registry.hpp"

#include "runtime/base/error.hpp"
#include "runtime/base/suggestion.hpp"

namespace volley {

const function_registry& scalar_functions() {
  static const function_registry registry = [] {
    function_registry functions;
    for (const auto add :
         {add_logic_functions, add_cast_function, add_comparison_functions, add_arithmetic_functions,
          add_numeric_functions, add_string_functions, add_lookup_function, add_pattern_functions,
          add_format_functions, add_time_functions, add_array_functions, add_multi_value_functions,
          add_json_functions, add_address_functions, add_sketch_functions, add_drill_functions})
      add(functions);
    return functions;
  }();
  return registry;
}

void refuse_unknown_function(std::string_view name, const std::vector<std::string>& known) {
  query_error error{error_category::invalid_input, "Function [{}] is not known.", name};
  if (const auto closest = closest_name(name, known))
    throw error.hint("Did you mean [{}]?", *closest);
  throw error.hint("docs/functions.md lists every function.");
}

} // namespace volley
