#pragma once

#include "runtime/columns/column.hpp"

#include <memory>
#include <optional>
#include <string>

namespace volley {

/// One aggregate function's state for many groups, which are numbered from 0.
///
/// Partitions accumulate apart, and send their states as a column to the partition that finishes the group.
/// So a state must be mergeable in any order.
class accumulator {
public:
  virtual ~accumulator() = default;

  /// Forgets every group, and keeps the memory.
  virtual void clear() = 0;
  /// Adds empty groups until there are `groups`.
  virtual void grow(size_t groups) = 0;

  /// Adds row `i` of the arguments to group `groups[i]`.
  virtual void add(row_span groups, std::span<const column> arguments) = 0;
  /// Adds row `i` of what `states` or `states_of_rows` gave to group `groups[i]`.
  virtual void merge(row_span groups, const column& states) = 0;

  virtual column states(row_span groups) const = 0;
  virtual column results(row_span groups) const = 0;

  /// The state that each row would give alone, for when grouping early does not pay. Called only while there
  /// are no groups.
  virtual column states_of_rows(std::span<const column> arguments, size_t rows);

  /// `add` for a query with no keys, where every row goes to group 0.
  virtual void add_to_only_group(std::span<const column> arguments, size_t rows);

  /// Memory held outside the budget's buffers, such as in strings. Empty if each state has a fixed size.
  virtual std::optional<size_t> variable_bytes() const { return std::nullopt; }
};

/// What an accumulator is made from.
struct accumulator_spec {
  std::string function;
  std::vector<data_type> argument_types;
  std::vector<value> constants;
  data_type result_type;
  /// False promises that every group gets a row whose first argument is not NULL.
  bool may_stay_empty = true;
};

std::unique_ptr<accumulator> make_accumulator(const accumulator_spec& spec);

} // namespace volley
