#pragma once

#include "sql/optimizer/predicates.hpp"

#include <limits>

/// What a plan's rows are like, worked out from the tables' statistics. Some facts are certain, and answers
/// may rest on them; the rest are estimates, which only choose between plans.
namespace volley {

struct real_range {
  double min = 0;
  double max = 0;
};

struct column_statistics {
  // Certain.
  value_bounds bounds;
  bool always_null = false;
  std::shared_ptr<const text_ranking> ranks_of;

  // Estimated.
  /// How many values the column draws from. Filters on other columns leave it as it is, which is what keeps
  /// join estimates right; so it may exceed the rows.
  double domain = 1;
  double origin_rows = 1; ///< Of the table that it comes from.
  double null_share = 0;
  double bytes = sizeof(int64_t); ///< For each row.
  double elements = 1;            ///< For each row.
  std::optional<real_range> spread;
};

struct relation_statistics {
  double rows = 1;                                           ///< Estimated; at least 1.
  double max_rows = std::numeric_limits<double>::infinity(); ///< Certain.
  std::map<column_id, column_statistics> columns;

  /// Of any expression over the columns.
  column_statistics of(const expression& tree) const;
  /// Certain, and cheaper than `of`.
  value_bounds bounds(const expression& tree) const;
  /// How many combinations of these values the rows hold.
  double groups(const expression_list& keys) const;
  /// The bytes in a row of those of the columns that are in `ids`.
  double row_bytes(const column_set& ids) const;
  /// Bounds for the sum of `argument` over any of the rows, if it is an integer that cannot overflow.
  std::optional<integer_range> range_of_sum(const expression& argument) const;
};

/// Works out each node's statistics once.
class plan_statistics {
public:
  /// Valid for as long as this object.
  const relation_statistics& of(const plan& node);

private:
  relation_statistics derive(const plan& node);

  /// The node is kept so that its address is not used again.
  std::map<const plan_node*, std::pair<plan, relation_statistics>> known_;
};

/// The pairs of rows of a cross join.
relation_statistics all_pairs(const relation_statistics& left, const relation_statistics& right);

} // namespace volley
