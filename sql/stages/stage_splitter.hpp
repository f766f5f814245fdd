#pragma once

#include "sql/plan/logical_query.hpp"
#include "sql/stages/stage_list.hpp"

namespace volley {

/// Cuts a logical plan into stages wherever rows must move between partitions.
///
/// Each `lower` gives the unfinished stage that produces an operator's rows, having finished those that it
/// reads. It is told which columns are needed, so that no other is scanned, computed or sent; it ignores ids
/// that the operator does not have. The right side of a join is its build side.
///
/// The plan must have no AVG and no DISTINCT in an `aggregate`.
class stage_splitter {
public:
  explicit stage_splitter(planning_context& context) : context_{context} {}

  /// The stages of a query that sends `outputs` to its client.
  query_plan for_result(const plan& root, const std::vector<plan_column>& outputs,
                        std::string_view format) &&;
  /// The stages of a query that stores `outputs` in new segments under `folder`.
  query_plan for_ingestion(const plan& root, const std::vector<plan_column>& outputs,
                           const ingestion_target& target, const std::string& folder) &&;
  /// The stages of a query that writes `outputs` to files.
  query_plan for_export(const plan& root, const std::vector<plan_column>& outputs,
                        const export_destination& destination) &&;

private:
  /// One side of a join, with its keys computed.
  struct join_side {
    pipeline rows;
    positions keys;
  };

  pipeline lower(const plan& node, const column_set& needed);
  pipeline lower_operator(const plan& node, const column_set& needed);
  pipeline lower_scan(const plan& node, expression_list filters, const column_set& needed);
  /// `then` are the conditions that will be applied to its rows.
  pipeline lower_external(const plan& node, const column_set& needed, const expression_list& then = {});
  pipeline lower_values(const logical::values& values);
  pipeline lower_streams(const plan& node, const column_set& needed);
  pipeline lower_filter(const logical::filter& filter, const column_set& needed);
  pipeline lower_project(const logical::project& project, const column_set& needed);
  pipeline lower_explode(const logical::explode& explode, const column_set& needed);
  pipeline lower_decode(const logical::decode& decode, const column_set& needed);
  pipeline lower_sort(const plan& node, const column_set& needed);
  pipeline lower_limit(const plan& node, const column_set& needed);
  pipeline lower_aggregate(const plan& node);
  /// `then` are the conditions that will be applied to its rows.
  pipeline lower_window(const plan& node, const column_set& needed, const expression_list& then = {});
  pipeline lower_join(const plan& node, const column_set& needed);

  uint32_t spread(pipeline rows);
  /// Finishes a stage whose output is these `columns` of `node`, in order.
  uint32_t spread(const plan& node, const std::vector<plan_column>& columns);
  pipeline read_streams(const positions& stages, const std::vector<plan_column>& columns);
  uint32_t shuffle(pipeline rows, const positions& keys, uint8_t bucket_bits);
  /// Enough buckets for the `columns` of `node`'s rows in each to fit in the processor's cache.
  uint8_t bucket_bits_for(const plan& node, const column_set& columns);

  /// Drops early the rows that cannot rank high enough in `window` to pass `then`, if that is most of them.
  void add_contenders(const logical::window& window, const expression_list& then, pipeline& rows);

  join_side lower_join_side(const plan& side, const expression_list& keys, const column_set& carried,
                            bool is_sent);

  void write_input(const expression& tree, uint32_t position, const relation_statistics& rows,
                   schema::Aggregation::Input::Builder output);
  /// Takes the positions of the call's inputs from `next`.
  void write_call(const aggregate_call& call, positions::const_iterator& next,
                  const relation_statistics& rows, schema::Aggregation::Aggregate::Builder output);

  const relation_statistics& statistics_of(const plan& node) { return context_.statistics.of(node); }

  planning_context& context_;
  stage_list stages_;
  std::map<const plan_node*, uint32_t> shared_stages_;
};

/// These write sort keys whose columns lie in `rows`.
void write_key(const logical::sort_key& key, const pipeline& rows, schema::SortKey::Builder output);
void write_order(const std::vector<logical::sort_key>& keys, const pipeline& rows,
                 capnp::List<schema::SortKey>::Builder output);

} // namespace volley
