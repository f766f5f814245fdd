#include "sql/optimizer/outcomes.hpp"

#include <algorithm>

namespace volley {
namespace {

constexpr outcomes always_null{.may_be_true = false, .may_be_false = false};

bool has_ends(const value_span& span) {
  return !span.min.is_null() && !span.max.is_null();
}

value_span span_of(const expression& subject, const span_lookup& span_of_column) {
  if (subject.is_column())
    return span_of_column(subject.id());
  if (touches_multi_value(subject))
    return {};
  const value_bounds bounds = bounds_of(subject, [&](column_id id) {
    const value_span column = span_of_column(id);
    value_bounds known{.nullable = column.nullable};
    if (column.min.is_integer() && column.max.is_integer())
      known.range = {column.min.integer(), column.max.integer()};
    return known;
  });
  if (!bounds.range)
    return {.nullable = bounds.nullable};
  return {bounds.range->min, bounds.range->max, bounds.nullable};
}

outcomes negated(outcomes operand) {
  std::swap(operand.may_be_true, operand.may_be_false);
  return operand;
}

outcomes both(const outcomes& left, const outcomes& right) {
  return {.may_be_true = left.may_be_true && right.may_be_true,
          .may_be_false = left.may_be_false || right.may_be_false,
          .may_be_null = left.may_be_null || right.may_be_null};
}

outcomes of_comparison(const literal_comparison& test, const value_span& span) {
  if (span.always_null)
    return always_null;
  if (!has_ends(span))
    return {.may_be_null = span.nullable};
  const bool has_less = compare(span.min, test.constant) < 0;
  const bool has_greater = compare(span.max, test.constant) > 0;
  const bool has_equal = compare(span.min, test.constant) <= 0 && compare(span.max, test.constant) >= 0;
  const auto may_give = [&](bool truth) {
    return (has_less && test.accepts_less == truth) || (has_equal && test.accepts_equal == truth) ||
           (has_greater && test.accepts_greater == truth);
  };
  // Over several elements `<>` means that none is equal, so it can be false wherever one may be equal.
  return {may_give(true), may_give(false), span.nullable};
}

outcomes of_list(const expression& list, const value_span& span) {
  if (span.always_null)
    return always_null;
  outcomes result{.may_be_true = false, .may_be_null = span.nullable};
  for (const expression& candidate : std::span{list.arguments()}.subspan(1)) {
    const value& constant = candidate.constant();
    if (constant.is_null()) {
      result.may_be_null = true;
    } else if (!has_ends(span)) {
      result.may_be_true = true;
    } else if (compare(span.min, constant) <= 0 && compare(span.max, constant) >= 0) {
      result.may_be_true = true;
      result.may_be_false = compare(span.min, span.max) != 0;
    }
  }
  return result;
}

outcomes of_null_test(const value_span& span) {
  return {.may_be_true = span.nullable, .may_be_false = !span.always_null, .may_be_null = false};
}

} // namespace

outcomes possible_outcomes(const expression& condition, const span_lookup& span_of_column) {
  const expression_list& arguments = condition.arguments();
  if (condition.is_literal())
    return {is_true_literal(condition), is_false_literal(condition), is_null_literal(condition)};
  if (condition.is_call(op::all_of) || condition.is_call(op::any_of)) {
    const auto as_conjunct = [&](outcomes part) {
      return condition.is_call(op::any_of) ? negated(part) : part;
    };
    outcomes result{.may_be_false = false, .may_be_null = false};
    for (const expression& operand : arguments)
      result = both(result, as_conjunct(possible_outcomes(operand, span_of_column)));
    return as_conjunct(result);
  }
  if (condition.is_call(op::negation))
    return negated(possible_outcomes(arguments.front(), span_of_column));
  if (condition.is_call(op::is_null))
    return of_null_test(span_of(arguments.front(), span_of_column));
  if (condition.is_call(op::is_not_null))
    return negated(of_null_test(span_of(arguments.front(), span_of_column)));
  if (is_literal_list(condition))
    return of_list(condition, span_of(arguments.front(), span_of_column));
  if (const auto test = as_literal_comparison(condition))
    return of_comparison(*test, span_of(test->subject, span_of_column));
  return {};
}

} // namespace volley
