#pragma once

#include "sql/binder/scope.hpp"
#include "sql/compiler.hpp"

#include <deque>
#include <unordered_map>

namespace volley::binding {

/// Resolves the names in the queries of one statement, checks their types, and makes their plans. Each
/// section below is implemented in the file that it names.
class query_binder {
public:
  query_binder(const planning_environment& environment, const query_settings& settings,
               std::span<const sql_parameter> parameters);

  // bind_queries.cpp
  relation bind_query(const syntax::query& written, const scope* outer);
  /// Refuses a plan too deep for the phases that recurse over it.
  void check_depth(const plan& rows, source_span place);
  /// Counts one more expression bound. Functions that repeat an argument, and aliases, can double the work at
  /// each level, so too much is refused.
  void check_size(const expression& bound);
  /// The inputs' columns, converted to common types, one after another.
  plan unite(std::vector<plan> inputs, source_span place);
  /// A UNION, an INTERSECT or an EXCEPT.
  plan combine_sets(std::vector<plan> inputs, syntax::query_form form, bool keeps_duplicates,
                    source_span place);

  // bind_sources.cpp
  relation bind_source(const syntax::source& written, const scope* outer);
  /// Keeps the rows for which `written` is true. `clause_name` is for messages.
  plan bind_filter(const syntax::expression& written, plan rows, const scope& names,
                   std::string_view clause_name);

  // bind_tables.cpp
  plan scan_table(const std::string& name, source_span place);

  /// Chooses Drill's rules, and a function that is asked first for each table that is no WITH query.
  using table_finder = std::function<std::optional<relation>(const syntax::source&)>;
  void find_tables_with(table_finder finder) { drill_tables_ = std::move(finder); }
  bool is_drill() const { return static_cast<bool>(drill_tables_); }
  /// From now on a name that means no column is NULL, as in Drill's files.
  void allow_unknown_columns() { allows_unknown_columns_ = true; }
  bool allows_unknown_columns() const { return allows_unknown_columns_ && !rests_on_sample(); }
  /// Whether some file's columns come from its first rows. Then any error has the statement bound again, with
  /// the columns of all rows.
  bool rests_on_sample() const {
    return environment_.files.took_sample != nullptr && *environment_.files.took_sample;
  }

  /// The value of an expression that reads no column.
  expression bind_constant(const syntax::expression& written, std::string_view clause_name);

  /// Like `bind_query`, for the query that a whole statement returns or stores.
  relation bind_body(const syntax::query& written) { return bind_query(*(body_ = &written), nullptr); }
  /// Whether `finalizeAggregations=false` applies to it.
  bool gives_states(const syntax::query& written) const {
    return &written == body_ && !settings_.finalize_aggregations;
  }

  /// Whether some interval of months has become a plain number, which looks like one of milliseconds.
  bool has_months_as_value() const { return has_months_as_value_; }
  void set_has_months_as_value(bool has) { has_months_as_value_ = has; }

  column_ids& ids() { return ids_; }
  const call_context& calls() const { return calls_; }
  const query_settings& settings() const { return settings_; }
  std::span<const sql_parameter> parameters() const { return parameters_; }
  key_explosion explosion() { return {ids_, !settings_.multi_value_unnesting}; }
  /// What the statement reads, for EXPLAIN. A file has no name.
  const std::set<std::string>& tables_read() const { return tables_read_; }

private:
  /// A WITH query, and through `previous` the others that are visible.
  struct named_query {
    const syntax::with_query& written;
    named_query* previous = nullptr;
    const scope* outer = nullptr;
    relation bound;
    bool is_taken = false;
  };

  // bind_queries.cpp
  size_t size_of(const expression& tree);
  relation bind_definition(const named_query& named);
  relation use_named_query(named_query& named);
  relation bind_values(const syntax::query& written, const scope* outer);
  relation bind_set_operation(const syntax::query& written, const scope* outer);
  std::vector<plan> with_common_types(std::vector<plan> inputs, source_span place);
  plan compare_sets(const plan& left, const plan& right, logical::join_kind kind, bool keeps_duplicates);

  // bind_sources.cpp
  relation bind_unaliased_source(const syntax::source& written, const scope* outer);
  relation bind_join(const syntax::source& written, const scope* outer);
  relation bind_unnest(const syntax::source& written, relation left, const scope* outer, bool keeps_left);
  relation bind_using(const syntax::source& written, relation left, relation right, logical::join_kind kind);
  plan join_sources(const syntax::source& written, logical::join join);

  // bind_tables.cpp
  relation bind_table(const syntax::source& written);
  relation bind_named_table(const syntax::source& written);
  plan read_external(external_input input, const std::vector<field>& columns);
  relation bind_file(const syntax::source& written);
  plan bind_table_function(const syntax::source& written);
  plan bind_extern(const syntax::source& written);
  plan bind_append(const syntax::source& written);
  std::string bind_text(const syntax::expression& written, std::string_view function);

  // bind_rotations.cpp
  relation bind_pivot(const syntax::source& written, const scope* outer);
  relation bind_unpivot(const syntax::source& written, const scope* outer);

  const planning_environment& environment_;
  const query_settings& settings_;
  std::span<const sql_parameter> parameters_;
  call_context calls_;
  column_ids ids_;
  std::deque<named_query> named_queries_;
  named_query* visible_ = nullptr;
  const syntax::query* body_ = nullptr;
  std::set<std::string> tables_read_;
  table_finder drill_tables_;
  bool allows_unknown_columns_ = false;
  bool has_months_as_value_ = false;
  size_t expressions_bound_ = 0;
  std::unordered_map<size_t, size_t> sizes_by_hash_;
  /// Each plan is kept so that its address is not used again.
  std::unordered_map<const plan_node*, std::pair<plan, size_t>> depths_;
};

/// What the schema `cp` stands for.
std::string classpath_folder(const file_access& access);

/// Gives a relation's columns the names listed after its alias, if any were.
void rename_columns(std::vector<named_column>& columns, const std::vector<std::string>& names,
                    source_span place);

/// Applies the SELECT of `written`, with its ORDER BY and LIMIT.
relation bind_select(query_binder& queries, const syntax::query& written, const scope* outer);
/// Applies the ORDER BY and LIMIT of `written` to a set operation, VALUES or a query in parentheses.
relation bind_ending(query_binder& queries, const syntax::query& written, relation body, const scope* outer);

} // namespace volley::binding
