#pragma once

#include "sql/optimizer/planning_context.hpp"

/// The optimizer. Each rule takes a whole plan and gives one with the same columns and the same rows.
namespace volley {

/// Applies the rules below in turn. With `optimize` off, only those that the stages cannot do without.
plan optimize(plan root, planning_context& context);

/// Drops the columns, aggregates and window functions that nothing reads.
plan prune_columns(const plan& root, planning_context& context);
/// Copies a shared plan into its uses if it has only one or is cheap to repeat, so that their filters reach
/// it.
plan inline_shared(const plan& root, planning_context& context);
/// Folds constants, and takes what its branches have in common out of an OR.
plan simplify_expressions(const plan& root, planning_context& context);
/// Moves conditions towards the scans, adds those that they imply, and narrows the kinds of joins by them.
plan push_filters(const plan& root, planning_context& context);
/// JSON_VALUE of a stored path => the hidden columns that hold its scalars.
plan read_json_leaves(const plan& root, planning_context& context);
/// Drops the segments whose least and greatest values rule them out, and the conditions that all rows pass.
plan prune_segments(const plan& root, planning_context& context);

/// Drops keys that other keys determine, aggregates that repeat others, and grouping by what is already
/// unique.
plan simplify_aggregates(const plan& root, planning_context& context);
/// f(x) OVER (PARTITION BY k) => a join with the groups of k, where those are few: no row is moved or held.
plan group_whole_partitions(const plan& root, planning_context& context);
/// A large partitioned join => a broadcast join for its most frequent probe keys, beside one for the rest.
plan spread_hot_keys(const plan& root, planning_context& context);
/// Few groups of a union => the groups of each input, put together: the rows then need not pass between
/// stages.
plan group_union_inputs(const plan& root, planning_context& context);
/// AVG(x) => SUM(x) / COUNT(x). Required.
plan split_averages(const plan& root, planning_context& context);
/// f(DISTINCT x) => f(x) over the groups of x. Required.
plan group_distinct_values(const plan& root, planning_context& context);

/// LEFT JOIN ... WHERE key IS NULL => an anti join.
plan find_anti_joins(const plan& root, planning_context& context);
/// Joins first the inputs that leave the fewest rows, and puts the smaller of two on the build side.
plan order_joins(const plan& root, planning_context& context);
/// Thins out the build side of a join by the keys of its probe side, where those are far fewer.
plan reduce_build_sides(const plan& root, planning_context& context);

/// Drops sorts that nothing can see, and applies limits before projections.
plan push_limits(const plan& root, planning_context& context);
/// Groups the text of Parquet files by its place among the few values that their dictionaries list.
plan group_by_labels(const plan& root, planning_context& context);
/// Scans text as ranks where it is grouped, joined or sorted, and decodes it as late as possible.
plan rank_texts(const plan& root, planning_context& context);

/// A simpler condition that is true for the same rows.
expression simplify_condition(const expression& condition);
/// A use of `input` that has its columns, to stand where it stood once something else shares it.
plan share_in_place(const plan& input, column_ids& ids);
/// Whether every worker gets the whole build side, of which it needs the columns `held`.
bool should_broadcast(const logical::join& join, bool has_keys, const column_set& held,
                      planning_context& context);
double hash_table_bytes(double rows, const relation_statistics& statistics, const column_set& columns);
/// The same rows in any order.
plan without_order(const plan& node);

} // namespace volley
