#include "runtime/functions/call_site.hpp"

#include "runtime/base/error.hpp"
#include "runtime/expressions/call_building.hpp"
#include "runtime/expressions/conversions.hpp"

#include <algorithm>
#include <numeric>

namespace volley {

call_site::call_site(const function_doc& doc, std::vector<expression> arguments, const call_context& context)
    : doc_{doc}, arguments_{std::move(arguments)}, context_{context} {
  // A multi-value constant becomes a call again, so that no function takes its list for one value.
  for (expression& argument : arguments_) {
    if (const data_type& type = argument.type(); type.is_multi_value() && argument.constant().is_list())
      argument = expression::call(
          multi_value_op::from_array,
          {expression::literal(argument.constant(), data_type::list_of(type.element()))}, type);
  }
}

data_type call_site::type(size_t position) const {
  return single_type(arguments_[position].type());
}

bool call_site::has_multi_value() const {
  return std::ranges::any_of(arguments_, [](const expression& argument) {
    return with_every_value(argument).type().is_multi_value();
  });
}

void call_site::expect_count(size_t least, size_t most) const {
  if (size() >= least && size() <= most)
    return;
  const std::string expected = least == most      ? std::to_string(least)
                               : most == SIZE_MAX ? fmt::format("{} or more", least)
                                                  : fmt::format("{} to {}", least, most);
  throw query_error{error_category::invalid_input,
                    "{} takes {} argument{}, but was given {}.",
                    name(),
                    expected,
                    least == 1 && most == 1 ? "" : "s",
                    size()}
      .hint("Write it as {}.", doc_.usage);
}

void call_site::convert(size_t position, const data_type& target) {
  if (!converts_implicitly(type(position), target))
    refuse(position, target.sql_name());
  arguments_[position] = convert_argument(arguments_[position], target, context_);
}

void call_site::convert_all(const data_type& target) {
  for (size_t position = 0; position < size(); ++position)
    convert(position, target);
}

data_type call_site::convert_to_number(size_t position) {
  if (type(position).is_numeric())
    return type(position);
  if (type(position).is_temporal() || !converts_implicitly(type(position), type_kind::float64))
    refuse(position, "a number");
  const data_type number = type(position).kind() == type_kind::text ? type_kind::float64 : type_kind::bigint;
  arguments_[position] = make_cast(arguments_[position], number, context_);
  return number;
}

data_type call_site::convert_to_array(size_t position) {
  data_type given = type(position);
  if (given.kind() == type_kind::list)
    return given;
  if (given.kind() == type_kind::sketch || given.kind() == type_kind::structure)
    refuse(position, "an array");
  const data_type array = data_type::list_of(given.kind() == type_kind::json ? type_kind::text : given);
  arguments_[position] = make_cast(with_every_value(arguments_[position]), array, context_);
  return array;
}

void call_site::convert_to_text_array(size_t position) {
  const data_type element = convert_to_array(position).element();
  if (element.is_temporal() || element.kind() == type_kind::boolean)
    arguments_[position] = make_cast(arguments_[position], data_type::list_of(type_kind::bigint));
  arguments_[position] = make_cast(arguments_[position], data_type::list_of(type_kind::text), context_);
}

data_type call_site::unify(const std::vector<size_t>& positions) {
  data_type common;
  for (const size_t position : positions) {
    const auto wider = common_type(common, type(position));
    if (!wider)
      throw query_error{error_category::invalid_input, "[{}] cannot mix {} with {}.", name(),
                        common.sql_name(), type(position).sql_name()}
          .hint("Use CAST to give them one type.");
    common = *wider;
  }
  for (const size_t position : positions)
    arguments_[position] = convert_argument(arguments_[position], common, context_);
  return common;
}

data_type call_site::unify_all() {
  std::vector<size_t> positions(size());
  std::iota(positions.begin(), positions.end(), 0);
  return unify(positions);
}

void call_site::default_to(size_t position, expression fallback) {
  if (size() == position)
    arguments_.push_back(std::move(fallback));
}

void call_site::default_to_query_zone(size_t position) {
  default_to(position, {});
  if (is_null_literal(arguments_[position]))
    arguments_[position] = text_literal(context_.time_zone);
}

value call_site::constant(size_t position, const data_type& target) {
  convert(position, target);
  if (!arguments_[position].is_literal() || is_null_literal(arguments_[position]))
    throw query_error{error_category::invalid_input,
                      "Argument {} of {} must be a constant {} other than NULL.", position + 1, name(),
                      target.sql_name()}
        .hint("Write it as {}.", doc_.usage);
  return arguments_[position].constant();
}

void call_site::refuse(size_t position, std::string_view expected) const {
  throw query_error{error_category::invalid_input,
                    "Argument {} of [{}] must be {}, but is {}.",
                    position + 1,
                    name(),
                    expected,
                    type(position).sql_name()}
      .hint("Write it as {}, with a CAST if needed.", doc_.usage);
}

expression call_site::finish(const data_type& result) {
  return build_call(name(), std::move(arguments_), result);
}

expression call_site::call(std::string_view function, std::vector<expression> arguments) const {
  return make_call(function, std::move(arguments), context_);
}

expression integer_literal(int64_t integer) {
  return expression::literal(integer, type_kind::bigint);
}

expression text_literal(std::string text) {
  return expression::literal(std::move(text), type_kind::text);
}

expression null_literal(data_type type) {
  return expression::literal({}, std::move(type));
}

bool is_null_literal(const expression& tree) {
  return tree.is_literal() && tree.constant().is_null();
}

} // namespace volley
