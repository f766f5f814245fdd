#include "sql/plan/logical.hpp"

namespace volley {
namespace {

using column_list = std::vector<plan_column>;

template <class Items>
void append_columns(const Items& items, column_list& columns) {
  for (const auto& item : items)
    columns.push_back(item.column);
}

column_list columns_of(const logical::project& project) {
  column_list columns;
  append_columns(project.columns, columns);
  return columns;
}

column_list columns_of(const logical::explode& explode) {
  column_list columns = explode.input.columns();
  columns.push_back(explode.element);
  if (explode.ordinal)
    columns.push_back(*explode.ordinal);
  return columns;
}

column_list columns_of(const logical::decode& decode) {
  column_list columns = decode.input.columns();
  columns.push_back(decode.text);
  return columns;
}

column_list columns_of(const logical::window& window) {
  column_list columns = window.input.columns();
  append_columns(window.functions, columns);
  return columns;
}

column_list columns_of(const logical::aggregate& aggregate) {
  column_list columns;
  append_columns(aggregate.keys, columns);
  append_columns(aggregate.aggregates, columns);
  return columns;
}

column_list columns_of(const logical::join& join) {
  using enum logical::join_kind;
  column_list columns = join.left.columns();
  if (join.kind == mark)
    columns.push_back(join.mark);
  else if (join.kind != semi && join.kind != anti)
    columns.insert(columns.end(), join.right.columns().begin(), join.right.columns().end());
  return columns;
}

template <class Operator>
column_list columns_of(const Operator& operation) {
  if constexpr (requires { operation.columns; })
    return operation.columns;
  else
    return operation.input.columns();
}

/// `operation` may be const or not, and `visit` gets its inputs likewise.
template <class Operator, class Visitor>
void for_each_input(Operator& operation, const Visitor& visit) {
  if constexpr (requires { operation.input.columns(); }) {
    visit(operation.input);
  } else if constexpr (requires { operation.left; }) {
    visit(operation.left);
    visit(operation.right);
  } else if constexpr (requires { operation.inputs; }) {
    for (auto& input : operation.inputs)
      visit(input);
  }
}

} // namespace

plan_node::plan_node(logical::any_operator made)
    : operation{std::move(made)},
      columns{std::visit([](const auto& held) { return columns_of(held); }, operation)} {}

template <class Operator>
  requires(!std::is_same_v<Operator, plan>)
plan::plan(Operator operation) : node_{std::make_shared<const plan_node>(std::move(operation))} {}

// Compiled here once, as the variant is slow to compile.
template plan::plan(logical::any_operator);
template plan::plan(logical::scan);
template plan::plan(logical::external);
template plan::plan(logical::values);
template plan::plan(logical::shared);
template plan::plan(logical::filter);
template plan::plan(logical::project);
template plan::plan(logical::explode);
template plan::plan(logical::aggregate);
template plan::plan(logical::join);
template plan::plan(logical::union_all);
template plan::plan(logical::sort);
template plan::plan(logical::limit);
template plan::plan(logical::window);
template plan::plan(logical::decode);

const std::vector<plan_column>& plan::columns() const {
  return node_->columns;
}

std::vector<plan> plan::inputs() const {
  std::vector<plan> found;
  std::visit(
      [&](const auto& held) { for_each_input(held, [&](const plan& input) { found.push_back(input); }); },
      node_->operation);
  return found;
}

plan plan::with_inputs(std::span<const plan> inputs) const {
  logical::any_operator changed = node_->operation;
  auto next = inputs.begin();
  std::visit([&](auto& held) { for_each_input(held, [&](plan& input) { input = *next++; }); }, changed);
  return changed;
}

} // namespace volley
