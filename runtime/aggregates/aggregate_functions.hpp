#pragma once

#include "runtime/aggregates/accumulator.hpp"
#include "runtime/aggregates/aggregate_calls.hpp"
#include "runtime/functions/call_site.hpp"
#include "runtime/functions/named_functions.hpp"
#include "runtime/memory/buffer.hpp"

namespace volley {

/// An aggregate whose arguments are being checked and converted.
class aggregate_site : public call_site {
public:
  using call_site::call_site;

  /// Unless it is the name that the query used, the call gets the accumulator of another function.
  aggregate_call finish_as(std::string_view function, std::vector<expression> inputs,
                           std::vector<value> constants, data_type result) const {
    return {std::string{function}, std::move(inputs), std::move(constants), distinct, {}, std::move(result)};
  }
  aggregate_call finish_with(std::vector<expression> inputs, std::vector<value> constants,
                             data_type result) const {
    return finish_as(name(), std::move(inputs), std::move(constants), std::move(result));
  }

  /// An optional constant that limits a result's bytes; NULL if the call stops before it.
  value size_limit(size_t position);

  /// A constant from 0 to 1.
  double fraction(size_t position);

  bool distinct = false;
  std::vector<aggregate_order> order;
};

using accumulator_factory = std::unique_ptr<accumulator> (*)(const accumulator_spec&);

template <class Accumulator>
std::unique_ptr<accumulator> accumulator_of(const accumulator_spec& spec) {
  return std::make_unique<Accumulator>(spec);
}

struct aggregate_implementation {
  aggregate_call (*bind)(aggregate_site&) = nullptr;
  accumulator_factory prepare = nullptr; ///< Missing if it is a basic one, or is spelled with others.
  /// Given the result's type, the one in which a rollup can store a state that merges later.
  data_type (*stored_type)(const data_type& result) = nullptr;
};

struct aggregate_function {
  function_doc doc;
  aggregate_implementation code;
};

using aggregate_registry = named_functions<aggregate_function>;

const aggregate_registry& aggregate_functions();

void add_numeric_aggregates(aggregate_registry& functions);
void add_choosing_aggregates(aggregate_registry& functions);
void add_collecting_aggregates(aggregate_registry& functions);
void add_sketch_aggregates(aggregate_registry& functions);

/// Rows on their way into groups.
struct grouped_values {
  buffer<uint32_t> groups;
  column values;
  buffer<uint32_t> rows; ///< Where each came from.
};

/// A row for each value of a multi-value column. An empty row gives one NULL.
grouped_values each_value(row_span groups, const column& lists);

} // namespace volley
