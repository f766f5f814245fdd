#pragma once

#include "sql/optimizer/rewriting.hpp"
#include "sql/parser/syntax.hpp"

/// Plans with the names by which SQL knows their columns, and the small plans that several clauses need.
namespace volley::binding {

struct named_column {
  std::string qualifier;
  std::string name;
  plan_column column;
  bool needs_qualifier = false; ///< A USING clause merged it into another column.
  bool is_implicit = false;     ///< Like a file's `filename`: only its name reaches it.
  bool has_known_peers = false; ///< Its table's columns are all listed, as a file's are not in Drill's SQL.
};

/// A part of a FROM clause, or a query. The columns of a query are exactly those of its plan.
struct relation {
  plan rows;
  std::vector<named_column> columns;
};

/// Names each column as its plan does.
relation relation_of(plan rows);

/// Whether two names are the same in the dialect of `written`.
bool is_same_name(std::string_view left, std::string_view right, const syntax::expression& written);

/// The column that a name means, or null. Several are an error.
const named_column* find_column(const std::vector<named_column>& columns, const syntax::expression& name);

/// `name`, or if that is in `taken`, the first of `name0`, `name1`... that is not. Adds it to `taken`.
std::string take_free_name(const std::string& name, std::set<std::string>& taken);

/// An `invalid_input` error at a place in the statement.
template <class... Arguments>
query_error invalid(source_span place, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  query_error error{error_category::invalid_input, message, std::forward<Arguments>(arguments)...};
  error.at(place);
  return error;
}

/// Throws `error`, with the closest of the `known` names as its hint, or else with `advice`.
[[noreturn]] void refuse_name(query_error error, std::string_view name, const std::vector<std::string>& known,
                              std::string_view advice);

expression text_constant(std::string text);
expression integer_constant(int64_t integer);

/// Something to explode: a value that is no list counts as a list of one, and JSON as the array that it
/// holds.
expression as_list(const expression& source, const call_context& calls);

/// Drill's CAST, which rounds where Druid's cuts, and fails where that gives NULL.
expression drill_cast(const expression& input, const data_type& target, const call_context& calls);

/// What a query without FROM reads.
plan one_row(column_ids& ids);
plan with_columns(const plan& input, const computed_columns& added);

/// Collects the distinct expressions of one projection.
class projection {
public:
  projection(plan input, column_ids& ids);

  /// A column for `definition`, which may be one that was already added.
  plan_column share(const expression& definition);
  /// A column of its own.
  plan_column add(const expression& definition, std::string name);
  /// Gives just the added columns.
  plan finish() const { return projected(input_, columns_); }
  /// Gives the input's columns too.
  plan finish_with_input() const;

private:
  plan input_;
  column_ids& ids_;
  column_set unused_inputs_;
  computed_columns columns_;
};

/// Repeats rows for the values of multi-value keys.
struct key_explosion {
  column_ids& ids;
  bool refuse_several = false;

  /// The single value to group `rows` by in place of `key`.
  expression operator()(plan& rows, const expression& key) const;
};

/// The distinct rows. A multi-value column is replaced by one for its elements.
plan distinct_rows(plan rows, const key_explosion& explode);

/// Adds the column `number`, which counts the rows of each partition from 1.
plan numbered(const plan& input, const std::vector<plan_column>& partition_by,
              std::vector<logical::sort_key> order_by, const plan_column& number);

/// That each of `left` is not distinct from the column at the same place in `right`.
expression_list all_alike(const std::vector<plan_column>& left, const std::vector<plan_column>& right);

} // namespace volley::binding
