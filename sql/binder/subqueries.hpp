#pragma once

#include "sql/binder/relation.hpp"

/// Joins subqueries to the rows that they are asked about. Each subquery may read those rows' columns, and
/// each result has at least the columns of `outer`.
namespace volley::binding {

/// Adds the one column of `subquery`: NULL where it has no row, and an error where it has several.
plan join_scalar(const plan& outer, const plan& subquery, column_ids& ids);

/// A join of the kind `inner`, `left`, `semi`, `anti` or `mark`.
plan join_lateral(const logical::join& join, column_ids& ids);

/// Adds `result`: true if `comparison` is true for some row of `subquery`, or else NULL if it is NULL for
/// one.
plan join_any(const plan& outer, const plan& subquery, const expression& comparison,
              const plan_column& result, column_ids& ids);

/// Drops the operators at the top that cannot change whether there is a row.
plan for_existence(const plan& subquery);

} // namespace volley::binding
