#pragma once

#include "runtime/expressions/calls.hpp"
#include "runtime/expressions/evaluator.hpp"
#include "runtime/operators/block_selection.hpp"
#include "runtime/storage/ranking.hpp"

namespace volley {

/// One column of one segment, in the form that a scan asks for: as the table's type, or as ranks.
class segment_column {
public:
  /// `stored` is null if the segment has no such column. With `ranks`, it is that ranking's `rank_source`.
  segment_column(const stored_column* stored, data_type type, const ranking* ranks, size_t rank_source);

  column read(block_selection& selection);
  column read(row_span rows);

  const stored_column* stored() const { return stored_; }
  /// The stored numbers or codes of the column, or of a multi-value column's elements, if they are ordered as
  /// their values are. Otherwise null.
  const stored_values* ordered_numbers() const;
  /// What reading one of those gives.
  value value_of(int64_t number) const;

  /// Of the whole segment, or of one of its blocks.
  value_bounds bounds(std::optional<size_t> block = std::nullopt) const;
  /// Whether its blocks are likely to have much narrower bounds than the whole.
  bool is_clustered() const;

private:
  column read(size_t first, size_t count);
  void prefetch_after(size_t first, size_t count) const;
  column nulls(size_t count) const;
  column convert(column values);
  bool has_bounds() const;

  const stored_column* stored_;
  data_type type_;
  code_numbering numbering_;
  std::optional<evaluator> cast_;
};

} // namespace volley
