#include "runtime/expressions/evaluator.hpp"

#include "runtime/base/error.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/expressions/call_building.hpp"
#include "runtime/expressions/coded_text.hpp"
#include "runtime/expressions/node.hpp"

namespace volley {
namespace evaluation {
namespace {

class column_node final : public node {
public:
  explicit column_node(column_id position) : position_{position} {}
  column evaluate(const batch& rows) override { return rows.columns[position_]; }

private:
  column_id position_;
};

class literal_node final : public node {
public:
  explicit literal_node(const expression& literal) : constant_{constant_operand(literal)} {}

  column evaluate(const batch& rows) override {
    if (repeated_.size() < rows.rows)
      repeated_ = constant_.expanded(rows.rows);
    return repeated_.slice(0, rows.rows);
  }

private:
  operand constant_;
  column repeated_;
};

class call_node final : public node {
public:
  call_node(const expression& call, dictionaries mode)
      : reads_values_{!call.is_call(op::is_null) && !call.is_call(op::is_not_null)} {
    const kernel_factory prepare = scalar_functions().at(call.function()).code.prepare;
    VOLLEY_ASSERT(prepare != nullptr);
    kernel_ = prepare(call);
    operands_.resize(std::min(call.arguments().size(), kernel_->operands_needed()));
    for (size_t position = 0; position < operands_.size(); ++position) {
      const expression& argument = call.arguments()[position];
      if (argument.is_literal())
        operands_[position] = constant_operand(argument);
      else
        inputs_.emplace_back(position, compile(argument, mode));
    }
  }

  column evaluate(const batch& rows) override {
    if (inputs_.empty() && rows.rows > 1)
      return operand{kernel_->run(operands_, 1), true}.expanded(rows.rows);
    return apply(&kernel::run, rows);
  }

  truths test(const batch& rows) override {
    return inputs_.empty() ? truths{rows.rows, kernel_->test(operands_, 1)[0]} : apply(&kernel::test, rows);
  }

private:
  template <class Result>
  Result apply(Result (kernel::*method)(operands, size_t), const batch& rows) {
    for (const auto& [position, input] : inputs_)
      operands_[position].values =
          reads_values_ ? with_texts_at_hand(input->evaluate(rows)) : input->evaluate(rows);
    Result result = (*kernel_.*method)(operands_, rows.rows);
    for (const auto& [position, input] : inputs_)
      operands_[position].values = {};
    return result;
  }

  bool reads_values_;
  std::unique_ptr<kernel> kernel_;
  std::vector<operand> operands_;
  std::vector<std::pair<size_t, node_pointer>> inputs_;
};

/// NOT, IS TRUE and IS FALSE, which go from truths to truths with no column between.
class truth_table_node final : public predicate_node {
public:
  truth_table_node(const expression& call, dictionaries mode)
      : input_{compile(call.arguments().front(), mode)}, negates_{!call.is_call(op::is_true)},
        settles_{!call.is_call(op::negation)} {}

  truths test(const batch& rows) override {
    truths answers = input_->test(rows);
    if (negates_)
      negate(answers);
    if (settles_)
      for (truth& answer : answers)
        answer = truth_of(answer == truth::yes);
    return answers;
  }

private:
  node_pointer input_;
  bool negates_;
  bool settles_;
};

/// False as soon as the tree reads anything but one text column.
bool reads_one_text_column(const expression& tree, std::optional<column_id>& found) {
  if (tree.is_column()) {
    if (tree.type().physical_layout() != layout::texts || found.value_or(tree.id()) != tree.id())
      return false;
    found = tree.id();
  }
  return std::ranges::all_of(
      tree.arguments(), [&](const expression& argument) { return reads_one_text_column(argument, found); });
}

bool only_reads_null_flags(const expression& call) {
  return (call.is_call(op::is_null) || call.is_call(op::is_not_null)) && call.arguments().front().is_column();
}

} // namespace

function_cost cost_of(const expression& tree) {
  if (!tree.is_call())
    return function_cost::cheap;
  function_cost cost = scalar_functions().at(tree.function()).code.cost;
  if (only_reads_null_flags(tree) && !maps_elements(tree))
    return cost;
  if (tree.type().physical_layout() > layout::reals)
    cost = std::max(cost, function_cost::moderate);
  for (const expression& argument : tree.arguments()) {
    cost = std::max(cost, cost_of(argument));
    if (!argument.is_literal() && argument.type().physical_layout() > layout::reals)
      cost = std::max(cost, function_cost::moderate);
  }
  return cost;
}

node_pointer compile(const expression& tree, dictionaries mode) {
  if (tree.is_column())
    return std::make_unique<column_node>(tree.id());
  if (tree.is_literal())
    return std::make_unique<literal_node>(tree);
  if (maps_elements(tree))
    return make_element_node(tree);
  std::optional<column_id> input;
  if (mode == dictionaries::use && tree.type().physical_layout() <= layout::texts &&
      !only_reads_null_flags(tree) && reads_one_text_column(tree, input) && input)
    return make_dictionary_node(tree, *input);
  if (tree.is_call(op::negation) || tree.is_call(op::is_true) || tree.is_call(op::is_false))
    return std::make_unique<truth_table_node>(tree, mode);
  if (node_pointer branching = make_branching_node(tree, mode))
    return branching;
  return std::make_unique<call_node>(tree, mode);
}

} // namespace evaluation

struct evaluator::state {
  data_type type;
  evaluation::node_pointer root;
};

evaluator::evaluator(const expression& tree)
    : state_{std::make_unique<state>(
          state{tree.type(), evaluation::compile(tree, evaluation::dictionaries::use)})} {}

evaluator::evaluator(evaluator&& other) noexcept = default;
evaluator& evaluator::operator=(evaluator&& other) noexcept = default;
evaluator::~evaluator() = default;

column evaluator::evaluate(const batch& rows) {
  return rows.rows == 0 ? column_builder{state_->type}.finish() : state_->root->evaluate(rows);
}

buffer<uint32_t> evaluator::select(const batch& rows) {
  if (rows.rows == 0)
    return {};
  return vectors::rows_with(state_->root->test(rows).span(), truth::yes);
}

} // namespace volley
