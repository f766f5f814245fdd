#pragma once

#include "runtime/expressions/expression_hash.hpp"
#include "runtime/functions/call_site.hpp"
#include "sql/plan/logical.hpp"

#include <map>
#include <set>
#include <unordered_set>

/// Takes conditions apart, builds them, and answers what rules need to know about an expression.
namespace volley {

using column_set = std::set<column_id>;
using expression_list = std::vector<expression>;
using expression_set = std::unordered_set<expression, expression_hash>;
using substitutions = std::map<column_id, expression>;

expression truth_literal(bool truth);
bool is_true_literal(const expression& tree);
bool is_false_literal(const expression& tree);

/// The operands of nested ANDs, in order. TRUE has none.
expression_list conjuncts_of(const expression& condition);
/// The operands of nested ORs, in order. FALSE has none.
expression_list disjuncts_of(const expression& condition);
expression conjunction(expression_list conditions);
expression disjunction(expression_list conditions);

bool contains(const expression_list& trees, const expression& tree);
expression_set as_set(const expression_list& trees);
/// The first of each, in order.
expression_list without_repeats(expression_list trees);

column_set ids_of(const std::vector<plan_column>& columns);
void add_columns_read(const expression& tree, column_set& ids);
/// `ids` and the columns that `trees` read.
column_set with_columns_read(column_set ids, const expression_list& trees);
expression_list references_to(const std::vector<plan_column>& columns);
bool reads_only(const expression& tree, const column_set& ids);
bool reads_any(const expression& tree, const column_set& ids);
/// Whether any part of it is multi-value.
bool touches_multi_value(const expression& tree);

/// Columns that are not listed stay.
expression substitute(const expression& tree, const substitutions& replacements);
substitutions definitions_of(const std::vector<logical::computed_column>& columns);
/// Maps each of `from` to the column at the same place in `to`.
substitutions by_position(const std::vector<plan_column>& from, const std::vector<plan_column>& to);

/// How evaluating an expression could end a query. Later risks are the graver.
enum class failure_risk : uint8_t {
  none,
  overflow,  ///< Engines commonly filter by such expressions before a join.
  bad_value, ///< Such as a division by zero, against which queries guard with other conditions.
};

failure_risk risk_of(const expression& tree);
inline bool may_fail(const expression& tree) {
  return risk_of(tree) != failure_risk::none;
}

/// Whether a row in which all of `ids` are NULL cannot pass `condition`.
bool rejects_nulls(const expression& condition, const column_set& ids);

/// `subject` compared with a literal that is not NULL, in the form that has the literal on the right.
struct literal_comparison {
  expression subject;
  value constant;
  bool accepts_less = false;
  bool accepts_equal = false;
  bool accepts_greater = false;
};

std::optional<literal_comparison> as_literal_comparison(const expression& condition);
/// Whether it is an IN whose candidates are all literals.
bool is_literal_list(const expression& condition);
/// Whether `compare` orders values of the two types as SQL does.
bool compare_as_values(const data_type& left, const data_type& right);

struct join_key {
  expression left;
  expression right;
  bool nulls_match = false;
};

/// An equality between an expression over `left` and one over `right`.
std::optional<join_key> as_join_key(const expression& condition, const column_set& left,
                                    const column_set& right);

struct join_condition {
  std::vector<join_key> keys;
  expression_list residual;
};

join_condition split_condition(const logical::join& join);

} // namespace volley
