#pragma once

#include "sql/binder/query_binder.hpp"

namespace volley::binding {

/// One column of a SELECT list.
struct select_column {
  const syntax::expression* written = nullptr;
  std::string name;
};

/// The SELECT column that a bare name means, or null. Several that differ are an error.
const select_column* find_alias(const std::vector<select_column>& columns, const syntax::expression& name,
                                const scope& names);

/// Whether it calls an aggregate of the query whose columns are `names`.
bool holds_aggregate(const syntax::expression& written, const scope& names);
bool holds_aggregate(const syntax::window& written, const scope& names);

/// Where an expression stands, and so what it may use.
struct clause {
  std::string_view name; ///< For messages.
  const scope& names;
  prerequisites& beneath;
  const std::vector<select_column>* aliases = nullptr;        ///< They hide columns, outside aggregates.
  const std::vector<syntax::named_window>* windows = nullptr; ///< Null if window functions are not allowed.
};

/// Binds the expressions of one clause. Each section below is implemented in the file that it names.
class expression_binder {
public:
  expression_binder(query_binder& queries, const clause& place) : queries_{queries}, place_{place} {}

  // bind_expressions.cpp
  expression bind(const syntax::expression& written);
  expression bind_condition(const syntax::expression& written);
  /// Like `bind_condition` for one conjunct of a filter. A subquery may become a join that does the
  /// filtering, and leave TRUE.
  expression bind_conjunct(const syntax::expression& written);

  // bind_aggregates.cpp
  /// The call alone, whatever the clause allows.
  aggregate_call bind_aggregate_call(const syntax::expression& written);

private:
  // bind_expressions.cpp
  expression bind_form(const syntax::expression& written);
  expression bind_cast(const syntax::expression& written);
  expression bind_flatten(const syntax::expression& written);
  expression bind_name(const syntax::expression& written);
  expression bind_parameter(const syntax::expression& written) const;
  expression bind_call(const syntax::expression& written);
  expression bind_between(const syntax::expression& written);
  expression lies_between(const expression& tested, const expression& low, const expression& high) const;
  bool join_with_listed_rows(const syntax::expression& written);
  expression bind_simple_case(const syntax::expression& written);
  expression compare_with_each(const syntax::expression& written);
  std::optional<expression> bind_month_shift(const syntax::expression& written);
  /// Binds an interval of months where its unit is understood.
  expression bind_month_count(const syntax::expression& written);
  void check_shift_unit(const syntax::expression& written, const expression_list& operands) const;
  expression bind_scalar_subquery(const syntax::expression& written);
  expression bind_exists(const syntax::expression& written);
  expression bind_any(const syntax::expression& written);
  expression test_rows_by_element(const syntax::expression& written, expression_list left, const plan& rows);
  expression compare_with_rows(const syntax::expression& written, const expression_list& left,
                               const plan& rows) const;
  expression compare_rows(std::string_view comparison, const expression_list& left,
                          const expression_list& right) const;
  expression_list bind_all(const std::vector<syntax::expression>& written);
  expression_list bind_row(const syntax::expression& written);
  void add_join(source_span place, std::function<plan(const plan&, column_ids&)> join);
  expression call(std::string_view function, expression_list arguments) const;

  // bind_aggregates.cpp
  expression bind_aggregate(const syntax::expression& written);
  expression bind_grouping(const syntax::expression& written);
  expression bind_window_function(const syntax::expression& written);
  expression bind_time_column(const syntax::expression& written);
  syntax::window complete_window(const syntax::window& written) const;
  window_frame bind_frame(const syntax::window& written);
  frame_bound bind_frame_bound(const syntax::frame_bound& written, frame_unit unit);

  query_binder& queries_;
  clause place_;
};

} // namespace volley::binding
