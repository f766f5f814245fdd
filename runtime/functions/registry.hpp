#pragma once

#include "runtime/functions/call_site.hpp"
#include "runtime/functions/kernel.hpp"
#include "runtime/functions/named_functions.hpp"

namespace volley {

/// About what a row costs. It decides whether skipping rows, or remembering answers, pays.
enum class function_cost : uint8_t {
  cheap,    ///< Less than picking out the rows that need it.
  moderate, ///< Some nanoseconds.
  costly,   ///< More than a miss in the processor's cache.
};

/// Checks and converts the arguments. It ends with `finish`, or spells the call with other functions.
using call_binder = std::function<expression(call_site&)>;

struct implementation {
  call_binder bind;
  kernel_factory prepare = nullptr; ///< Missing if `bind` never finishes, or the evaluator does the work.
  function_cost cost = function_cost::moderate;
};

struct scalar_function {
  function_doc doc;
  implementation code;
};

using function_registry = named_functions<scalar_function>;

const function_registry& scalar_functions();

void add_logic_functions(function_registry& functions);
void add_comparison_functions(function_registry& functions);
void add_cast_function(function_registry& functions);
void add_arithmetic_functions(function_registry& functions);
void add_numeric_functions(function_registry& functions);
void add_string_functions(function_registry& functions);
void add_lookup_function(function_registry& functions);
void add_pattern_functions(function_registry& functions);
void add_format_functions(function_registry& functions);
void add_time_functions(function_registry& functions);
void add_array_functions(function_registry& functions);
void add_multi_value_functions(function_registry& functions);
void add_json_functions(function_registry& functions);
void add_address_functions(function_registry& functions);
void add_sketch_functions(function_registry& functions);
void add_drill_functions(function_registry& functions);

} // namespace volley
