#include "runtime/expressions/serialization.hpp"

#include "runtime/columns/serialization.hpp"

namespace volley {

void write(const expression& tree, schema::Expression::Builder output) {
  write(tree.type(), output.initType());
  if (tree.is_column()) {
    output.setColumn(tree.id());
  } else if (tree.is_literal()) {
    write(tree.constant(), output.initLiteral());
  } else {
    auto call = output.initCall();
    call.setFunction(as_text(tree.function()));
    write_all(tree.arguments(), call.initArguments(tree.arguments().size()));
  }
}

expression read_expression(schema::Expression::Reader input) {
  data_type type = read(input.getType());
  if (input.isColumn())
    return expression::column(input.getColumn(), std::move(type));
  if (input.isLiteral())
    return expression::literal(read(input.getLiteral()), std::move(type));
  const auto call = input.getCall();
  return expression::call(call.getFunction(), read_expressions(call.getArguments()), std::move(type));
}

std::vector<expression> read_expressions(capnp::List<schema::Expression>::Reader input) {
  std::vector<expression> trees;
  trees.reserve(input.size());
  for (const auto tree : input)
    trees.push_back(read_expression(tree));
  return trees;
}

} // namespace volley
