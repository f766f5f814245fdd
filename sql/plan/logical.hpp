#pragma once

#include "runtime/aggregates/aggregate_calls.hpp"
#include "runtime/expressions/expression.hpp"
#include "runtime/formats/external_input.hpp"
#include "runtime/storage/table.hpp"
#include "runtime/windows/window_calls.hpp"

#include <optional>
#include <variant>

/// The logical plan, to which every front end lowers: an immutable graph of operators.
///
/// A column's id stands for the same values wherever it appears. A plan that is used twice, such as a WITH
/// query, is one node under a `shared` node for each use, which gives its columns new ids.
namespace volley {

struct plan_column {
  column_id id = 0;
  data_type type;
  std::string name; ///< For EXPLAIN and messages; in a scan, the name of the stored column.

  expression reference() const { return expression::column(id, type); }
};

/// Hands out the ids of one query.
class column_ids {
public:
  plan_column make(data_type type, std::string name) { return {next_++, std::move(type), std::move(name)}; }

private:
  column_id next_ = 0;
};

struct plan_node;

/// An operator with its inputs. Copies share it.
class plan {
public:
  plan() = default;
  /// From any of the operators in `logical`.
  template <class Operator>
    requires(!std::is_same_v<Operator, plan>)
  plan(Operator operation); // NOLINT(google-explicit-constructor)

  /// Null if it is another operator.
  template <class Operator>
  const Operator* as() const;
  const plan_node& node() const { return *node_; }

  const std::vector<plan_column>& columns() const;
  std::vector<plan> inputs() const;
  /// The same operator over other inputs, in the order of `inputs`.
  plan with_inputs(std::span<const plan> inputs) const;

private:
  std::shared_ptr<const plan_node> node_;
};

/// Numbers the distinct texts of some stored columns in text order, so that integers can stand in for them.
struct text_ranking {
  struct source {
    std::string column;
    std::vector<std::shared_ptr<const segment_summary>> segments;

    bool operator==(const source&) const = default;
  };

  std::vector<source> sources;
  double entries = 0; ///< In all the segments' dictionaries.
};

namespace logical {

struct scan {
  /// A column that holds ranks in place of its text.
  struct ranked_column {
    column_id column = 0;
    std::shared_ptr<const text_ranking> ranking;
  };

  std::shared_ptr<const table> source;
  std::vector<plan_column> columns;
  // Only the optimizer sets the rest.
  std::shared_ptr<const table> unpruned; ///< If set, `source` has only some of this table's segments.
  std::vector<ranked_column> ranked;
};

/// Files or inline data. Columns have the types that `type_as_read` gives.
struct external {
  external_input input;
  std::vector<plan_column> columns;
};

struct values {
  std::vector<plan_column> columns;
  std::vector<value::list> rows;
};

/// One use of `input`, whose columns become `columns`, by position.
struct shared {
  plan input;
  std::vector<plan_column> columns;
};

struct filter {
  plan input;
  expression condition;
};

struct computed_column {
  plan_column column; ///< Keeps an input column's id if, and only if, `definition` is just that column.
  expression definition;
};

/// Gives exactly these columns. No id appears twice.
struct project {
  plan input;
  std::vector<computed_column> columns;
};

/// Repeats each row for each element of a list or multi-value `source`. Gives the input's columns, then
/// `element`, then `ordinal`.
struct explode {
  plan input;
  expression source;
  plan_column element;
  bool keep_empty = false;            ///< A NULL or empty list gives one row with NULL, in place of none.
  bool refuse_several = false;        ///< A row with several elements is an error.
  std::optional<plan_column> ordinal; ///< The element's place in its list, from 1.
};

struct aggregate_column {
  plan_column column;
  aggregate_call call;
};

/// Gives the keys, then the aggregates; with no keys, exactly one row. A key is never multi-value: the front
/// end explodes it first.
struct aggregate {
  plan input;
  std::vector<computed_column> keys;
  std::vector<aggregate_column> aggregates;
};

enum class join_kind : uint8_t {
  inner,
  left,
  right,
  full,
  semi,   ///< Each left row that matches, once; only the left columns.
  anti,   ///< Each left row that matches nothing; only the left columns.
  mark,   ///< The left columns, then `mark`: whether the row matches. Never NULL.
  single, ///< Like `left`, but a second match is an error.
};

/// Gives the left columns, then the right. A cross join is an inner join whose condition is TRUE.
struct join {
  plan left;
  plan right;
  join_kind kind = join_kind::inner;
  expression condition;
  plan_column mark;
};

/// The inputs' columns become `columns` by position, and already have those types.
struct union_all {
  std::vector<plan> inputs;
  std::vector<plan_column> columns;
};

struct sort_key {
  column_id column = 0;
  bool descending = false;
  bool nulls_last = false;
};

/// The order lasts through `project`, `filter` and `limit`.
struct sort {
  plan input;
  std::vector<sort_key> keys;
};

struct limit {
  plan input;
  uint64_t offset = 0;
  std::optional<uint64_t> count;
};

struct window_column {
  plan_column column;
  aggregate_call call; ///< From `make_window_call`.
  window_frame frame;
  bool ignore_nulls = false; ///< For LAG, LEAD, FIRST_VALUE, LAST_VALUE and NTH_VALUE.
};

/// Gives the input's columns, then the functions, in no certain order of rows. Functions over other keys go
/// in another `window` on top. A multi-value key counts as one list.
struct window {
  plan input;
  std::vector<column_id> partition_by;
  std::vector<sort_key> order_by;
  std::vector<window_column> functions;
};

/// Gives the input's columns, then the text that the column `ranks` stands for. Only the optimizer makes it.
struct decode {
  plan input;
  plan_column ranks;
  plan_column text;
  std::shared_ptr<const text_ranking> ranking;
};

using any_operator = std::variant<scan, external, values, shared, filter, project, explode, aggregate, join,
                                  union_all, sort, limit, window, decode>;

} // namespace logical

struct plan_node {
  explicit plan_node(logical::any_operator made);

  logical::any_operator operation;
  std::vector<plan_column> columns;
};

template <class Operator>
const Operator* plan::as() const {
  return std::get_if<Operator>(&node_->operation);
}

} // namespace volley
