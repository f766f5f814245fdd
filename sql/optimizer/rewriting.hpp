#pragma once

#include "sql/optimizer/predicates.hpp"

/// Walks plans and builds the small ones that many rules need.
namespace volley {

using computed_columns = std::vector<logical::computed_column>;
using plan_rewriter = std::function<plan(const plan&)>;

inline bool is_same_node(const plan& left, const plan& right) {
  return &left.node() == &right.node();
}

/// Every node once, each after its inputs.
std::vector<plan> nodes_of(const plan& root);

/// `node` over what `rewrite` gives for its inputs; `node` itself if they stay.
plan map_inputs(const plan& node, const plan_rewriter& rewrite);

/// Rewrites each node after its inputs. A shared input is rewritten once, and stays shared.
plan rewrite_upwards(const plan& root, const plan_rewriter& rewrite);

/// Lets a rule that works downwards rewrite each shared input once.
class shared_rewrites {
public:
  plan of(const plan& input, const plan_rewriter& rewrite);

private:
  /// The original is kept so that its address is not used again.
  std::map<const plan_node*, std::pair<plan, plan>> done_;
};

/// The expressions of this one operator.
expression_list expressions_of(const plan& node);
/// The arguments, then the filter if there is one.
expression_list inputs_of(const aggregate_call& call);
/// Whether it is COUNT, SUM, MIN or MAX: these ignore NULLs and the order of rows, and can be done in parts.
bool is_plain_aggregate(const aggregate_call& call);
/// The columns that this one operator's expressions and keys read.
column_set columns_read_by(const plan& node);
/// `node` with other expressions of the same types; `node` itself if they stay.
plan map_expressions(const plan& node, const std::function<expression(const expression&)>& rewrite);

/// Whether it is a chain of filters, projections and explodes over a table or values.
bool is_cheap_to_repeat(const plan& node);
/// Such a chain again, with new ids for all its columns.
plan copy_with_new_ids(const plan& original, column_ids& ids);
/// One more use of `input`, with new ids.
plan share(const plan& input, column_ids& ids);

logical::computed_column passed_on(const plan_column& column);
computed_columns passed_on(const std::vector<plan_column>& columns);
bool is_passed_on(const logical::computed_column& computed);

/// `input` itself if that is all that `columns` gives.
plan projected(const plan& input, computed_columns columns);
/// Exactly `columns`, in that order.
plan selected(const plan& input, const std::vector<plan_column>& columns);
/// Gives `columns`: those in `definitions` are computed, and the rest are passed on.
plan redefined(const plan& input, const std::vector<plan_column>& columns, const substitutions& definitions);
/// `input` itself if there are no conditions. Repeated conditions are left out.
plan filtered(const plan& input, const expression_list& conditions);
plan no_rows(std::vector<plan_column> columns);

bool has_column(const plan& node, column_id id);
const plan_column& column_of(const plan& node, column_id id);
/// Those of its columns that are in `ids`, in order.
std::vector<plan_column> columns_in(const plan& node, const column_set& ids);

/// Whether no two rows can agree on all of `ids`.
bool is_unique_on(const plan& node, const column_set& ids);
/// The same join with its sides swapped, and so with its columns in another order.
logical::join mirrored(const logical::join& join);
/// Whether no left row can match two right rows.
bool matches_at_most_once(const logical::join& join);

} // namespace volley
