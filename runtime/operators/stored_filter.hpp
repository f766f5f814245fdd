#pragma once

#include "runtime/operators/segment_column.hpp"

namespace volley {

enum class verdict : uint8_t { no_row, every_row, unknown };

/// A filter on one column of one segment, as ranges of the numbers that the segment stores. Integers, scaled
/// reals and the codes of a sorted dictionary all keep the order of their values, so rows are tested in
/// vectors, without being turned into values.
class stored_filter {
public:
  /// Nothing, unless the condition is an OR of comparisons with literals, IN lists and NULL tests of that
  /// column.
  static std::optional<stored_filter> of(const expression& condition, const segment_column& source);

  /// For the whole segment.
  verdict outcome() const { return judge(numbers_->numbers.min, numbers_->numbers.max); }

  void apply(block_selection& selection) const;

private:
  explicit stored_filter(const segment_column& source);

  bool add(const expression& condition, const segment_column& source);
  bool add_comparison(std::string_view comparison, const expression& literal, const segment_column& source);
  verdict judge(int64_t min, int64_t max) const;
  void mark_values(size_t first, size_t count, uint64_t* bitmap) const;
  void mark_lists(size_t first, size_t count, uint64_t* bitmap) const;

  const stored_column* stored_;
  const stored_values* numbers_; ///< The column, or the elements of its lists.
  std::vector<integer_range> ranges_;
  bool passes_nulls_ = false;
};

} // namespace volley
