#include "runtime/aggregates/registry.hpp"

#include "runtime/aggregates/aggregate_functions.hpp"
#include "runtime/base/error.hpp"
#include "runtime/columns/gather.hpp"
#include "runtime/text/ascii.hpp"

namespace volley {

const aggregate_registry& aggregate_functions() {
  static const aggregate_registry registry = [] {
    aggregate_registry functions;
    for (const auto add :
         {add_numeric_aggregates, add_choosing_aggregates, add_collecting_aggregates, add_sketch_aggregates})
      add(functions);
    return functions;
  }();
  return registry;
}

bool is_aggregate_function(std::string_view name) {
  return aggregate_functions().find(name) != nullptr;
}

std::vector<std::string> aggregate_function_names() {
  return aggregate_functions().names();
}

bool aggregate_reads_time(std::string_view name) {
  const std::string function = in_capitals(name);
  return function == "EARLIEST" || function == "LATEST";
}

aggregate_call make_aggregate_call(std::string_view name, std::vector<expression> arguments, bool distinct,
                                   const call_context& context, std::vector<aggregate_order> order) {
  const aggregate_function& function = aggregate_functions().at(name);
  aggregate_site site{function.doc, std::move(arguments), context};
  site.distinct = distinct;
  site.order = std::move(order);
  return function.code.bind(site);
}

aggregate_call without_finalizing(aggregate_call call) {
  if (const auto stored_type = aggregate_functions().at(call.function).code.stored_type)
    call.type = stored_type(call.type);
  return call;
}

std::unique_ptr<accumulator> make_registered_accumulator(const accumulator_spec& spec) {
  const accumulator_factory prepare = aggregate_functions().at(spec.function).code.prepare;
  VOLLEY_ASSERT(prepare != nullptr);
  return prepare(spec);
}

value aggregate_site::size_limit(size_t position) {
  if (position >= size())
    return {};
  value bytes = constant(position, type_kind::bigint);
  if (bytes.integer() < 0)
    refuse(position, "a size in bytes that is not negative");
  return bytes;
}

double aggregate_site::fraction(size_t position) {
  const double given = constant(position, type_kind::float64).real();
  if (given >= 0 && given <= 1)
    return given;
  throw query_error{error_category::invalid_input, "The fraction of {} must be from 0 to 1, but is {}.",
                    name(), given};
}

grouped_values each_value(row_span groups, const column& lists) {
  grouped_values spread;
  buffer<uint32_t> elements;
  const row_span offsets = lists.offsets();
  for (uint32_t row = 0; row < groups.size(); ++row) {
    if (offsets[row] == offsets[row + 1])
      elements.push_back(no_row);
    for (uint32_t element = offsets[row]; element < offsets[row + 1]; ++element)
      elements.push_back(element);
    spread.groups.resize(elements.size(), groups[row]);
    spread.rows.resize(elements.size(), row);
  }
  spread.values = gather_or_null(lists.elements(), elements.span());
  return spread;
}

} // namespace volley
