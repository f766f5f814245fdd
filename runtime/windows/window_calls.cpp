#include "runtime/windows/window_calls.hpp"

#include "runtime/base/error.hpp"

#include <strings.h>

#include <algorithm>
#include <array>

namespace volley {
namespace {

struct window_signature {
  std::string_view name;
  std::string_view parameters;
  size_t least_arguments = 0;
  size_t most_arguments = 0;
  type_kind result = type_kind::null; ///< `null` for the type of the first argument.
};

constexpr std::array<window_signature, 11> signatures{{
    {"ROW_NUMBER", "", 0, 0, type_kind::bigint},
    {"RANK", "", 0, 0, type_kind::bigint},
    {"DENSE_RANK", "", 0, 0, type_kind::bigint},
    {"PERCENT_RANK", "", 0, 0, type_kind::float64},
    {"CUME_DIST", "", 0, 0, type_kind::float64},
    {"NTILE", "tiles", 1, 1, type_kind::bigint},
    {"LAG", "value[, rows[, default]]", 1, 3},
    {"LEAD", "value[, rows[, default]]", 1, 3},
    {"FIRST_VALUE", "value", 1, 1},
    {"LAST_VALUE", "value", 1, 1},
    {"NTH_VALUE", "value, n", 2, 2},
}};

const window_signature* find_signature(std::string_view name) {
  const auto* found = std::ranges::find_if(signatures, [&](const window_signature& known) {
    return known.name.size() == name.size() && strncasecmp(known.name.data(), name.data(), name.size()) == 0;
  });
  return found == signatures.end() ? nullptr : found;
}

value count_argument(const aggregate_call& call, const expression& argument, bool must_be_positive) {
  const expression folded = fold_constants(argument);
  if (!folded.is_literal() || !folded.type().is_integral() || folded.constant().is_null() ||
      (must_be_positive && folded.constant().integer() <= 0))
    throw query_error{error_category::invalid_input, "The count in [{}] must be a constant {}integer.",
                      call.function, must_be_positive ? "positive " : ""};
  return folded.constant();
}

void add_default(aggregate_call& call, const expression& fallback, const call_context& context) {
  const std::optional<data_type> both = common_type(call.type, fallback.type());
  if (!both)
    throw query_error{error_category::invalid_input, "The default of [{}] is {}, but its value is {}.",
                      call.function, fallback.type().sql_name(), call.type.sql_name()}
        .hint("CAST one to the type of the other.");
  call.arguments = {make_cast(call.arguments.front(), *both, context), make_cast(fallback, *both, context)};
  call.type = call.arguments.front().type();
}

void check_months(const frame_bound& bound, frame_unit unit, const std::vector<data_type>& order_types) {
  if (!bound.counts_months)
    return;
  // A table stores every time but `__time` as an integer.
  const auto is_time = [](const data_type& type) { return type.is_temporal() || type.is_integral(); };
  if (unit != frame_unit::range || !bound.distance.is_integer() || !std::ranges::all_of(order_types, is_time))
    throw query_error{error_category::invalid_input,
                      "Only a RANGE frame that is ordered by a time can count months, and only whole ones."};
}

bool is_distance(const frame_bound& bound) {
  return !bound.is_unbounded() && !bound.is_current_row();
}

} // namespace

bool is_window_function(std::string_view name) {
  return find_signature(name) != nullptr;
}

std::vector<std::string> window_function_names() {
  std::vector<std::string> names;
  for (const window_signature& known : signatures)
    names.emplace_back(known.name);
  return names;
}

aggregate_call make_window_call(std::string_view name, std::vector<expression> arguments, bool distinct,
                                const call_context& context) {
  const window_signature* signature = find_signature(name);
  if (signature == nullptr)
    return make_aggregate_call(name, std::move(arguments), distinct, context);
  if (distinct || arguments.size() < signature->least_arguments ||
      arguments.size() > signature->most_arguments)
    throw query_error{error_category::invalid_input, "Function [{}] does not take these arguments.", name}
        .hint("Write {}({}) OVER (...).", signature->name, signature->parameters);

  aggregate_call call{.function = std::string{signature->name}, .type = signature->result};
  if (signature->result != type_kind::null) {
    if (!arguments.empty())
      call.constants = {count_argument(call, arguments.front(), true)};
    return call;
  }
  call.type = arguments.front().type();
  call.arguments = {arguments.front()};
  call.constants = {arguments.size() > 1 ? count_argument(call, arguments[1], call.function == "NTH_VALUE")
                                         : 1};
  if (arguments.size() > 2)
    add_default(call, arguments[2], context);
  return call;
}

void check_frame(const window_frame& frame, const std::vector<data_type>& order_types) {
  check_months(frame.start, frame.unit, order_types);
  check_months(frame.end, frame.unit, order_types);
  if (frame.unit != frame_unit::range) {
    if (frame.start.distance.is_real() || frame.end.distance.is_real())
      throw query_error{error_category::invalid_input, "A ROWS or GROUPS frame counts in whole numbers."};
    return;
  }
  if (!is_distance(frame.start) && !is_distance(frame.end))
    return;
  const bool is_measurable = order_types.size() == 1 && !order_types.front().is_multi_value() &&
                             (order_types.front().is_numeric() || order_types.front().is_temporal());
  if (!is_measurable)
    throw query_error{error_category::invalid_input,
                      "A RANGE frame with a distance needs exactly one ORDER BY key, a number or a time."}
        .hint("Use ROWS to count rows.");
}

} // namespace volley
