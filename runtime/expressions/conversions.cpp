#include "runtime/expressions/conversions.hpp"

#include "runtime/base/error.hpp"
#include "runtime/expressions/call_building.hpp"
#include "runtime/functions/call_site.hpp"
#include "runtime/time/iso8601.hpp"

namespace volley {
namespace {

bool is_list(const data_type& type) {
  return type.kind() == type_kind::list;
}

bool is_time_of_any_kind(const data_type& type) {
  return type.is_temporal() || type.kind() == type_kind::time;
}

data_type innermost(const data_type& type) {
  return is_list(type) ? innermost(type.element()) : type;
}

bool can_cast(const data_type& from, const data_type& to) {
  if (from == to || from.kind() == type_kind::null)
    return true;
  if (from.kind() == type_kind::structure && to.kind() == type_kind::structure)
    return std::ranges::equal(from.fields(), to.fields(), can_cast, &field::type, &field::type);
  if (to.kind() == type_kind::json)
    return true;
  if (from.kind() == type_kind::json)
    return is_plain_scalar(innermost(to)) || innermost(to).kind() == type_kind::json ||
           innermost(to).kind() == type_kind::structure;
  if (is_list(to))
    return can_cast(is_list(from) ? from.element() : from, to.element());
  if (is_list(from) || from.kind() == type_kind::structure)
    return to.kind() == type_kind::text;
  if (from.physical_layout() == layout::texts && to.physical_layout() == layout::texts)
    return from.kind() != type_kind::sketch || to.kind() != type_kind::sketch;
  return is_plain_scalar(from) && is_plain_scalar(to);
}

bool needs_zone(const data_type& from, const data_type& to) {
  const bool to_time = is_time_of_any_kind(to);
  if (from.kind() == type_kind::text || from.kind() == type_kind::json)
    return to.is_temporal();
  return to.kind() == type_kind::date || (from.is_temporal() && to.kind() == type_kind::text) ||
         (to_time && is_time_of_any_kind(from) && !is_stored_alike(from, to));
}

std::optional<data_type> common_number_type(const data_type& left, const data_type& right) {
  if (left.is_real() || right.is_real())
    return type_kind::float64;
  if (left.kind() == type_kind::decimal || right.kind() == type_kind::decimal)
    return data_type::decimal(std::max(left.scale(), right.scale()));
  return type_kind::bigint;
}

std::optional<data_type> common_single_type(const data_type& left, const data_type& right) {
  if (left == right || right.kind() == type_kind::null)
    return left;
  if (left.kind() == type_kind::null)
    return right;
  if (is_list(left) && is_list(right)) {
    const auto element = common_single_type(left.element(), right.element());
    return element ? std::optional{data_type::list_of(*element)} : std::nullopt;
  }
  if (left.kind() == type_kind::json || right.kind() == type_kind::json)
    return type_kind::json;
  if (!is_plain_scalar(left) || !is_plain_scalar(right))
    return std::nullopt;
  if (left.kind() == type_kind::text || right.kind() == type_kind::text)
    return type_kind::text;
  if (left.is_temporal() && right.is_temporal())
    return type_kind::timestamp;
  if (is_time_of_any_kind(left) || is_time_of_any_kind(right))
    return left.is_numeric() || right.is_numeric() ? common_number_type(left, right) : std::nullopt;
  return common_number_type(left, right);
}

void check_time_literal(const expression& input, const data_type& target) {
  if (input.is_literal() && input.constant().is_text() && input.type().kind() == type_kind::text &&
      target.is_temporal() && !parse_iso_time(input.constant().text()))
    throw query_error{error_category::invalid_input, "[{}] is not a {}.", input.constant().text(),
                      target.sql_name()}
        .hint("Write it like '2000-01-02' or '2000-01-02 03:04:05'.");
}

expression cast_to_multi_value(expression input, const data_type& target, const call_context& context) {
  const expression lists = make_cast(std::move(input), data_type::list_of(target.element()), context);
  return build_call(multi_value_op::from_array, {lists}, target);
}

} // namespace

data_type single_type(const data_type& type) {
  return type.is_multi_value() ? type.element() : type;
}

bool is_plain_scalar(const data_type& type) {
  return type.is_numeric() || is_time_of_any_kind(type) || type.kind() == type_kind::boolean ||
         type.kind() == type_kind::text;
}

bool converts_implicitly(const data_type& from, const data_type& to) {
  if (from == to || from.kind() == type_kind::null || to.kind() == type_kind::json)
    return true;
  if (is_list(from) && is_list(to))
    return converts_implicitly(from.element(), to.element());
  if (from.kind() == type_kind::json)
    return can_cast(from, to);
  if (to.kind() == type_kind::sketch || to.kind() == type_kind::binary)
    return from.kind() == type_kind::text || from.kind() == type_kind::binary;
  return is_plain_scalar(from) && is_plain_scalar(to);
}

bool is_stored_alike(const data_type& from, const data_type& to) {
  if (is_list(from) && is_list(to))
    return is_stored_alike(from.element(), to.element());
  if (to.is_integral() || to.kind() == type_kind::timestamp)
    return from.is_integral() || from.is_temporal() ||
           (to.is_integral() && (from.kind() == type_kind::boolean || from.kind() == type_kind::time));
  return from == to || (from.kind() == type_kind::float32 && to.kind() == type_kind::float64);
}

std::optional<data_type> common_type(const data_type& left, const data_type& right) {
  auto common = common_single_type(single_type(left), single_type(right));
  if (common && is_plain_scalar(*common) && (left.is_multi_value() || right.is_multi_value()))
    return data_type::multi_value(common->kind());
  return common;
}

expression convert_argument(const expression& input, const data_type& target, const call_context& context) {
  if (!input.is_literal() && is_stored_alike(single_type(input.type()), target))
    return input;
  return make_cast(input, target, context);
}

expression make_cast(expression input, const data_type& target, const call_context& context) {
  const data_type from = single_type(input.type());
  if (input.type() == target || from == target)
    return input;
  if (is_null_literal(input) || from.kind() == type_kind::null)
    return null_literal(target);
  if (target.is_multi_value())
    return cast_to_multi_value(std::move(input), target, context);
  if (!can_cast(from, target))
    throw query_error{error_category::invalid_input, "{} cannot be cast to {}.", from.sql_name(),
                      target.sql_name()};
  if (input.is_literal() && !input.type().is_multi_value() && is_stored_alike(from, target))
    return expression::literal(input.constant(), target);
  if (input.type().is_multi_value() && is_list(target)) {
    expression lists = build_call(multi_value_op::to_array, {std::move(input)}, data_type::list_of(from));
    return make_cast(std::move(lists), target, context);
  }
  // As in Druid, JSON_VALUE reads the type that its use asks for, with no text in between.
  if (input.is_call("JSON_VALUE") && from.kind() == type_kind::text &&
      (target.is_numeric() || target.kind() == type_kind::boolean))
    return expression::call(input.function(), input.arguments(), target);
  check_time_literal(input, target);
  std::vector<expression> arguments{std::move(input)};
  if (needs_zone(innermost(from), innermost(target)))
    arguments.push_back(text_literal(context.time_zone));
  return build_call(op::cast, std::move(arguments), target);
}

} // namespace volley
