#pragma once

#include "sql/ingestion/native_aggregator.hpp"
#include "sql/native_queries/query_input.hpp"

namespace volley::native {

/// A query's dimensions, aggregators and post-aggregators. An inner SELECT groups by `keys` and computes
/// `aggregates`, and an outer one makes `outputs` of those.
class group_values {
public:
  group_values(const json& query, const json::array& dimensions, query_input& input);

  /// Each is named by the column of the inner SELECT that holds it.
  const std::vector<named_term>& keys() const { return keys_; }
  const std::vector<named_term>& aggregates() const { return aggregates_; }
  /// The aggregates' columns, as they should be where a join has padded them with NULLs.
  const std::vector<std::string>& padded_aggregates() const { return padded_aggregates_; }

  /// The dimensions come first.
  const std::vector<named_term>& outputs() const { return outputs_; }
  const sql_term& output(const std::string& name) const;
  /// A `having` spec as a condition of the outer SELECT.
  std::string condition(const json& having) const;

private:
  void add_output(const std::string& name, sql_term finished, sql_term state);
  const sql_term& state(const std::string& name) const;
  field_reader reader() const;
  sql_term post_aggregate(const json& spec) const;
  sql_term of_sketch(const std::string& type, const json& spec) const;
  std::vector<std::string> operands(const json& spec, const data_type& type) const;

  query_input& input_;
  std::vector<named_term> keys_;
  std::vector<named_term> aggregates_;
  std::vector<std::string> padded_aggregates_;
  std::vector<named_term> outputs_;
  std::vector<sql_term> states_; ///< For each output: itself, or the sketch that it is an estimate of.
};

} // namespace volley::native
