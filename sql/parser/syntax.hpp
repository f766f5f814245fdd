#pragma once

#include "runtime/base/error.hpp"
#include "runtime/columns/data_type.hpp"
#include "runtime/columns/value.hpp"
#include "runtime/windows/window_frame.hpp"

#include <memory>
#include <optional>
#include <string>
#include <vector>

/// A statement as it was written, with names not yet resolved. Special syntax, such as `EXTRACT(u FROM t)`,
/// is already an ordinary call.
namespace volley::syntax {

/// Runs `work`, and names `span` as the place of its error unless that has a closer one.
template <class Work>
auto placing_errors(source_span span, const Work& work) {
  try {
    return work();
  } catch (query_error& error) {
    error.at(span);
    throw;
  }
}

/// Planning compares each item of some lists with every other, so their length has a limit.
inline void check_list_length(size_t length, std::string_view items, source_span place = {}) {
  constexpr size_t longest_list = 10'000;
  if (length > longest_list)
    throw query_error{error_category::invalid_input, "One SELECT has more than {} {}.", longest_list, items}
        .at(place)
        .hint("Split it into several statements.");
}

/// The context key that chooses Drill's SQL, with the value `drill`.
inline constexpr const char* dialect_key = "sqlDialect";
enum class dialect : uint8_t { druid, drill };

struct query;
struct call_clauses;

enum class form : uint8_t {
  literal,     ///< `constant` of `type`.
  parameter,   ///< `constant` is its position, from 0.
  name,        ///< The column `text`, of the table `qualifier` if that is not empty.
  column_at,   ///< `constant` is a position among the columns of FROM. The binder expands `*` into these.
  call,        ///< The function or operator `text`.
  cast,        ///< Of its operand to `type`.
  time_text,   ///< `DATE '...'`, `TIME '...'` or `TIMESTAMP '...'`: `constant` is the text.
  between,     ///< The value and its two bounds. `constant` is 1 if they may come in either order.
  simple_case, ///< The value, then candidate, result, candidate, result..., and the ELSE.
  row,         ///< `(a, b)`; with the `text` IN, the several candidates of one WHEN.
  any_listed,  ///< Its first operand compares by the operator `text` with one of the others.
  subquery,    ///< Gives one value.
  exists,
  any, ///< Its operand compares by the operator `text` with some row of `subquery`. IN and ALL become this.
};

/// An interval is a BIGINT that counts one of these.
enum class interval_unit : uint8_t { none, milliseconds, months };

struct expression {
  form kind = form::literal;
  interval_unit interval = interval_unit::none;
  bool ignores_case = false; ///< Of a name in Drill's SQL.
  uint16_t height = 1;
  source_span span;
  std::string text;
  std::string qualifier;
  value constant;
  data_type type;
  std::vector<expression> operands;
  std::shared_ptr<const query> subquery;
  std::shared_ptr<const call_clauses> clauses; ///< Null for a call that has none.
};

struct order_item {
  expression key;
  bool descending = false;
  bool nulls_last = false;
};

enum class frame_edge : uint8_t {
  unbounded_preceding,
  preceding,
  current_row,
  following,
  unbounded_following
};

struct frame_bound {
  frame_edge edge = frame_edge::current_row;
  std::optional<expression> offset; ///< For `preceding` and `following`.
};

struct window_frame {
  frame_unit unit = frame_unit::range;
  frame_bound start;
  frame_bound end;
  frame_exclusion exclusion = frame_exclusion::none;
};

struct window {
  source_span span;
  std::string base; ///< The named window that it builds on, if any.
  std::vector<expression> partition_by;
  std::vector<order_item> order_by;
  std::optional<window_frame> frame;
};

struct named_window {
  std::string name;
  window definition;
};

/// What only an aggregate or a window function may have.
struct call_clauses {
  bool star = false;
  bool distinct = false;
  bool ignore_nulls = false;
  std::vector<order_item> order_by; ///< Inside the parentheses, or after WITHIN GROUP.
  std::optional<expression> filter;
  std::optional<window> over;
};

struct aliased_expression {
  expression content;
  std::string alias;
};

/// PIVOT or UNPIVOT.
struct rotation {
  std::vector<aliased_expression> aggregates; ///< Of PIVOT.
  std::vector<std::string> value_names;       ///< Of UNPIVOT.
  std::vector<expression> axis;               ///< The names after FOR.
  struct entry {
    std::vector<expression> items;  ///< PIVOT's values, or UNPIVOT's columns.
    std::string name;               ///< Of PIVOT's column.
    std::vector<expression> labels; ///< UNPIVOT's values for the axis, if they were given.
  };
  std::vector<entry> entries;
  bool include_nulls = false;
};

enum class source_form : uint8_t { table, file, function, subquery, unnest, join, pivot, unpivot };
enum class join_form : uint8_t { inner, left, right, full };

/// A part of a FROM clause.
struct source {
  source_form kind = source_form::table;
  source_span span;
  std::string schema;
  std::string name; ///< Of a table, a file or a table function.
  std::string alias;
  std::vector<std::string> column_aliases;

  std::vector<aliased_expression> arguments; ///< Of a table function, with their names, or of UNNEST.
  std::vector<field> declared_columns;       ///< After EXTEND.
  std::shared_ptr<const query> subquery;
  bool lateral = false;
  bool with_ordinality = false; ///< Of UNNEST.

  std::vector<source> inputs; ///< Two for a join, one for a rotation.
  join_form join = join_form::inner;
  bool natural = false;
  std::optional<expression> condition;
  std::vector<expression> using_columns;
  std::shared_ptr<const rotation> rotated;
};

struct select_item {
  expression content; ///< For `*` and `t.*`, only its span and qualifier count.
  bool star = false;
  std::string alias;
};

struct group_by {
  std::vector<expression> keys;
  /// Each lists positions in `keys`. ROLLUP and CUBE are written out, and a plain GROUP BY has one set.
  std::vector<std::vector<uint32_t>> sets;
};

struct select {
  bool distinct = false;
  std::vector<select_item> items;
  std::optional<source> from;
  std::optional<expression> where;
  std::optional<group_by> grouping;
  std::optional<expression> having;
  std::vector<named_window> windows;
  std::optional<expression> qualify;
};

struct with_query {
  source_span span;
  std::string name;
  std::vector<std::string> column_names;
  std::shared_ptr<const query> definition;
  uint32_t uses = 0;
};

enum class query_form : uint8_t { select, values, nested, set_union, set_intersect, set_except };

struct query {
  query_form kind = query_form::select;
  source_span span;
  std::vector<with_query> with;

  select selection;
  std::vector<expression> rows;                     ///< Of VALUES; each is a `row`.
  std::vector<std::shared_ptr<const query>> inputs; ///< One if nested; two or more for a set operation.
  bool keeps_duplicates = false;

  std::vector<order_item> order_by;
  std::optional<expression> limit;
  std::optional<expression> offset;
};

struct ingestion {
  source_span span; ///< Of the table's name.
  std::string table;
  std::string export_format; ///< `CSV` or `PARQUET` for an export; then `table` is the path.
  bool replaces = false;
  std::optional<expression> overwrite_where;
  std::string chunk_period; ///< Empty for ALL.
  source_span period_span;
  std::vector<expression> clustered_by;
};

enum class statement_form : uint8_t {
  query,
  ingestion,
  show_tables,
  describe,
  drop_table,
  // Only in Drill's SQL:
  show_schemas,
  show_files,
  use_schema,
  set_option
};

struct setting {
  std::string name;
  value content;
};

struct statement {
  statement_form kind = statement_form::query;
  std::vector<setting> settings;
  bool explain = false;
  std::shared_ptr<const query> body; ///< Null for SHOW TABLES and DROP TABLE.
  ingestion target;                  ///< Of an ingestion, and of DROP TABLE.
  bool if_exists = false;

  dialect language = dialect::druid;
  // Only in Drill's SQL:
  bool explains_logical_plan = false;
  source subject;                        ///< Of SHOW FILES, SHOW TABLES and USE.
  std::vector<std::string> column_names; ///< All that its expressions mention, in capitals.
};

} // namespace volley::syntax
