#pragma once

#include "runtime/expressions/node.hpp"

/// Tests on the elements of lists, all of a batch at once. Answers are for `used_elements`, and yes or no.
namespace volley {

/// A predicate of an element and of one more argument, which belongs to the element's row. The evaluator runs
/// it, so coded elements are tested once for each entry of their dictionary.
class element_test {
public:
  using predicate = std::function<expression(const expression& element, const expression& argument)>;

  element_test(const data_type& list_type, const expression& argument, const predicate& holds);

  truths run(const column& lists, const operand& argument);

private:
  evaluation::node_pointer body_;
};

/// Finds elements in the array that is given for their row. NULL is an element like any other.
class membership_test {
public:
  explicit membership_test(const expression& array);

  truths run(const column& lists, const operand& arrays);

private:
  std::optional<element_test> in_constant_;
};

/// `tested IN (...)` for the elements of a constant array. A NULL among them matches NULL, and nothing else.
expression is_in_constant_array(const expression& tested, const expression& array);

} // namespace volley
