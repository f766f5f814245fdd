#pragma once

#include "runtime/expressions/calls.hpp"
#include "runtime/expressions/evaluator.hpp"
#include "runtime/storage/ranking.hpp"
#include "runtime/storage/segment.hpp"

namespace volley {

/// One column of one segment, in the form that a scan asks for: as the table's type, or as ranks.
class segment_column {
public:
  /// `stored` is null if the segment has no such column. With `ranks`, it is that ranking's `rank_source`.
  segment_column(const stored_column* stored, data_type type, const ranking* ranks, size_t rank_source);

  column read(size_t first, size_t count);
  column read(row_span rows);

  /// Of the whole segment, or of one of its blocks.
  value_bounds bounds(std::optional<size_t> block = std::nullopt) const;
  /// Whether its blocks are likely to have much narrower bounds than the whole.
  bool is_clustered() const;

private:
  column nulls(size_t count) const;
  column convert(column values);
  bool has_bounds() const;

  const stored_column* stored_;
  data_type type_;
  const ranking* ranks_;
  size_t rank_source_;
  std::optional<evaluator> cast_;
};

} // namespace volley
