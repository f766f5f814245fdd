#pragma once

#include "runtime/expressions/calls.hpp"

namespace volley {

/// One aggregate in a plan.
///
/// `COUNT` (of rows, or of one argument), `SUM`, `MIN`, `MAX` and `AVG` are understood by the optimizer.
/// `AVG` has no accumulator, and no accumulator looks at `distinct`: plans are rewritten to do without both.
struct aggregate_call {
  std::string function;
  std::vector<expression> arguments; ///< Those that vary by row.
  std::vector<value> constants;      ///< Those that must be literals, such as a separator.
  bool distinct = false;
  std::optional<expression> filter;
  data_type type;

  bool operator==(const aggregate_call&) const = default;
};

bool is_aggregate_function(std::string_view name);
std::vector<std::string> aggregate_function_names();

/// Whether the function takes `__time` as a last argument that the query does not write, as EARLIEST does.
bool aggregate_reads_time(std::string_view name);

/// One item of an aggregate's ORDER BY or WITHIN GROUP.
struct aggregate_order {
  expression key;
  bool descending = false;
  bool nulls_first = true;
};

/// Checks and converts the arguments like `make_call`. `COUNT(*)` has none. The order becomes further
/// arguments and constants, or is dropped where it cannot change the answer.
aggregate_call make_aggregate_call(std::string_view name, std::vector<expression> arguments, bool distinct,
                                   const call_context& context = {}, std::vector<aggregate_order> order = {});

/// For `finalizeAggregations=false`: an estimate of a distinct count becomes its sketch, to be stored.
aggregate_call without_finalizing(aggregate_call call);

} // namespace volley
