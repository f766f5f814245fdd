#pragma once

#include "sql/ingestion/native_dimension.hpp"
#include "sql/native_queries/native_query.hpp"

#include <map>

namespace volley::native {

/// What can follow FROM.
struct query_source {
  std::string sql;
  std::vector<field> columns;
  std::vector<std::shared_ptr<const table>> tables = {}; ///< Those that bound the rows' times.
};

query_source translate_source(const json& data_source, const planning_environment& environment);
/// A query as the source of another, with its time in `__time`.
query_source translate_subquery(const json& query, const planning_environment& environment);
/// The SELECT that answers a `segmentMetadata` query.
std::string describe_segments(const json& query, const planning_environment& environment);

/// The rows that a query reads: its data source with the virtual columns, within its intervals and filter.
class query_input {
public:
  query_input(const json& query, const planning_environment& environment);

  const query_source& source() const { return source_; }
  /// A column that is not there is NULL.
  sql_term read(const std::string& name, const std::optional<data_type>& wanted);
  field_reader reader() { return std::bind_front(&query_input::read, this); }
  std::string time() { return read(time_column, type_kind::timestamp).text; }

  /// The stored columns, then the virtual ones.
  std::vector<std::string> column_names() const;
  /// The FROM and WHERE clauses.
  std::string clauses();

  /// Counts one more copy of `sql` in the translation. Names and nested queries can multiply its length at
  /// each level, so too much is refused.
  void count_copy(std::string_view sql);

  /// In order, and all of time if the query gives none.
  const std::vector<time_interval>& intervals() const { return intervals_; }
  /// Their parts between the tables' first and last rows.
  std::vector<time_interval> intervals_with_data() const;

private:
  sql_term read_virtual(const std::string& name, const json& spec);

  const json& query_;
  query_source source_;
  std::vector<time_interval> intervals_;
  size_t bytes_copied_ = 0;
  std::map<std::string, std::optional<sql_term>> virtual_terms_; ///< Empty while one is being translated.
};

/// An optional array.
const json::array& elements_of(const json& holder, std::string_view name);

/// For filters, which compare a number with a constant in the number's own type.
field_reader keeping_numbers(field_reader read_field);

} // namespace volley::native
