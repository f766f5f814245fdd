#pragma once

#include "sql/drill_plans/expression_reader.hpp"
#include "sql/drill_plans/logical_plan.hpp"

namespace volley::drill {

/// The words of a window's `frame`, in the order of `frame_unit` and of `frame_exclusion`.
inline constexpr auto frame_unit_names = std::to_array<std::string_view>({"ROWS", "RANGE", "GROUPS"});
inline constexpr auto frame_exclusion_names =
    std::to_array<std::string_view>({"NO OTHERS", "CURRENT ROW", "GROUP", "TIES"});

/// What one operator of a logical plan gives to the next. Columns are never dropped from `rows`, so a key
/// outlives its field; the optimizer prunes them.
struct stream {
  plan rows;
  record row; ///< Between operators, all its expressions are columns of `rows`.
  /// The rows are sorted only where something depends on it.
  std::vector<logical::sort_key> order;
  bool is_sorted = false;
  bool is_old_form = false;
  bool has_listed_columns = false; ///< Their order is the plan's, not that of some file.

  plan in_order() const { return is_sorted || order.empty() ? rows : logical::sort{rows, order}; }
};

/// Lowers one operator. Each section below is implemented in the file that it names.
class operator_reader {
public:
  using input_finder = std::function<stream(const json& id)>;

  /// `previous` is the operator before this one in a `sequence`.
  operator_reader(const json& written, const json& document, binding::query_binder& queries,
                  input_finder find_input, std::optional<stream> previous);

  // operator_reader.cpp
  stream read(const std::string& name);
  /// The field that was looked at last, which is the place of a fault.
  const std::string& current_field() const { return current_field_; }

private:
  // operator_reader.cpp
  const json& required(std::string_view name);
  const json* optional(std::string_view name);
  const json::array& list(std::string_view name);
  bool flag(std::string_view name);
  stream input();
  record evaluate(const json& text, const stream& source, const aggregate_maker& make_aggregate = {}) const;
  expression condition(const json& text, const stream& source) const;
  /// Columns of `source` with these values.
  std::vector<plan_column> hold(stream& source, const expression_list& values) const;
  void settle(stream& source) const;
  std::vector<logical::sort_key> read_orderings(const json& orderings, stream& source) const;

  stream read_project();
  stream read_transform();
  stream read_filter();
  stream read_order();
  stream read_limit();
  stream read_flatten();
  stream read_store();

  // source_operators.cpp
  stream read_scan();
  stream read_values();
  stream read_join();
  stream read_set_operation();
  stream combine(std::vector<stream> inputs, syntax::query_form form, bool keeps_duplicates) const;

  // grouping_operators.cpp
  stream read_grouping_aggregate();
  stream read_collapsing_aggregate();
  stream read_window();
  stream read_running_aggregate();
  stream read_segment();
  stream read_window_frame();
  /// The keys of the segment that the field `within` names; none without it.
  expression_list keys_within(const stream& source);
  aggregate_call make_call_of(const json& entry, const std::string& function, expression_list arguments,
                              stream& source) const;
  stream aggregated(stream source, logical::aggregate groups, record row, std::string_view field);
  void add_window(stream& source, logical::window window, const window_frame& usual_frame);
  void add_segment(stream& source, const expression_list& keys, const json& name) const;

  const json& written_;
  const json& document_;
  binding::query_binder& queries_;
  input_finder find_input_;
  std::optional<stream> previous_;
  std::string current_field_;
};

/// Ascending by `keys`, then by `order`.
std::vector<logical::sort_key> order_within(const expression_list& keys,
                                            std::vector<logical::sort_key> order);

/// A cell of `constant` or `values` as a literal of its column's type.
expression cell_literal(const json& cell, const data_type& type, const call_context& calls);

} // namespace volley::drill
