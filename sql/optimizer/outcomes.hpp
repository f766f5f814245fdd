#pragma once

#include "sql/optimizer/predicates.hpp"

/// Decides conditions from the least and greatest values of their columns, without reading a row.
namespace volley {

/// What is certain about a column in some rows.
struct value_span {
  value min; ///< NULL where unknown.
  value max;
  bool nullable = true;
  bool always_null = false;
};

/// What a condition can give for those rows. All three is always a safe answer.
struct outcomes {
  bool may_be_true = true;
  bool may_be_false = true;
  bool may_be_null = true;

  bool is_always_true() const { return !may_be_false && !may_be_null; }
};

using span_lookup = std::function<value_span(column_id)>;

outcomes possible_outcomes(const expression& condition, const span_lookup& span_of_column);

} // namespace volley
