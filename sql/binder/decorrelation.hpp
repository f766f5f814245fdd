#pragma once

#include "sql/binder/relation.hpp"

/// Turns a subquery that reads the columns of the rows around it into a plan that can be joined with them.
namespace volley::binding {

/// The subquery's rows for one outer row are those of `inner` that meet `conditions` with it.
struct decorrelated {
  plan outer; ///< Has the columns that it had, and perhaps more.
  plan inner; ///< Likewise.
  expression_list conditions;
};

/// Columns of queries further out stay as they are, for those queries to remove.
decorrelated decorrelate(const plan& outer, const plan& inner, column_ids& ids);

/// If `inner` is a projection of plain aggregates over rows that equalities choose, joins it as a GROUP BY.
/// Gives the columns of both.
std::optional<plan> join_as_groups(const plan& outer, const plan& inner, column_ids& ids);

} // namespace volley::binding
