#include "runtime/expressions/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

namespace volley {
namespace {

size_t combine(size_t seed, size_t added) {
  constexpr size_t odd_multiplier = 0x9E3779B97F4A7C15;
  return (seed * odd_multiplier) + added;
}

void collect_ids(const expression& tree, std::vector<column_id>& ids) {
  if (tree.is_column())
    ids.push_back(tree.id());
  for (const expression& argument : tree.arguments())
    collect_ids(argument, ids);
}

bool is_infix(const expression& call) {
  return call.arguments().size() > 1 &&
         (std::isalpha(static_cast<unsigned char>(call.function().front())) == 0 ||
          call.is_call(op::all_of) || call.is_call(op::any_of) || call.is_call(op::not_distinct));
}

} // namespace

expression::expression() : expression{node{}} {}

expression::expression(node made) {
  made.hash = combine(std::hash<std::string>{}(made.function), made.id);
  if (made.constant.is_integer())
    made.hash = combine(made.hash, made.constant.integer());
  if (made.constant.is_real() && !std::isnan(made.constant.real()))
    made.hash = combine(made.hash, std::hash<double>{}(made.constant.real()));
  if (made.constant.is_text())
    made.hash = combine(made.hash, std::hash<std::string>{}(made.constant.text()));
  for (const expression& argument : made.arguments)
    made.hash = combine(made.hash, argument.hash());
  node_ = std::make_shared<const node>(std::move(made));
}

expression expression::column(column_id id, data_type type) {
  return expression{node{.form = node_form::column, .type = std::move(type), .id = id}};
}

expression expression::literal(value constant, data_type type) {
  return expression{node{.type = std::move(type), .constant = std::move(constant)}};
}

expression expression::call(std::string function, std::vector<expression> arguments, data_type type) {
  return expression{node{.form = node_form::call,
                         .type = std::move(type),
                         .function = std::move(function),
                         .arguments = std::move(arguments)}};
}

expression expression::with_arguments(std::vector<expression> arguments) const {
  return call(function(), std::move(arguments), type());
}

expression
expression::replace_columns(const std::function<expression(const expression&)>& replacement) const {
  if (!is_call())
    return is_column() ? replacement(*this) : *this;
  std::vector<expression> replaced;
  replaced.reserve(arguments().size());
  for (const expression& argument : arguments())
    replaced.push_back(argument.replace_columns(replacement));
  return with_arguments(std::move(replaced));
}

std::vector<column_id> expression::column_ids() const {
  std::vector<column_id> ids;
  collect_ids(*this, ids);
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

std::string expression::to_string(const std::function<std::string(column_id)>& name_of) const {
  if (is_column())
    return name_of ? name_of(id()) : fmt::format("${}", id());
  if (is_literal())
    return constant().to_string();
  if (is_call(op::cast))
    return fmt::format("CAST({} AS {})", arguments().front().to_string(name_of), type().sql_name());
  const std::string separator = is_infix(*this) ? fmt::format(" {} ", function()) : ", ";
  std::string joined;
  for (const expression& argument : arguments())
    joined += (joined.empty() ? "" : separator) + argument.to_string(name_of);
  return fmt::format("{}({})", is_infix(*this) ? "" : function(), joined);
}

bool expression::operator==(const expression& other) const {
  if (node_ == other.node_)
    return true;
  return hash() == other.hash() && node_->form == other.node_->form && id() == other.id() &&
         type() == other.type() && function() == other.function() && constant() == other.constant() &&
         arguments() == other.arguments();
}

} // namespace volley
