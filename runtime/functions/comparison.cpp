#include "runtime/functions/comparison.hpp"

#include "runtime/columns/column_builder.hpp"
#include "runtime/columns/key_encoding.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

#include <array>

namespace volley {
namespace {

using vectors::relation;

/// The answers when the left is less, equal and greater.
std::array<truth, 3> answers_by_order(relation tested) {
  const auto is = [tested](relation first, relation second, relation third) {
    return truth_of(tested == first || tested == second || tested == third);
  };
  return {is(relation::less, relation::less_or_equal, relation::not_equal),
          is(relation::equal, relation::less_or_equal, relation::greater_or_equal),
          is(relation::greater, relation::greater_or_equal, relation::not_equal)};
}

truths compare_rows(relation tested, const operand& left, const operand& right, size_t rows) {
  const std::array<truth, 3> by_order = answers_by_order(tested);
  const auto answer_for = [&](int order) { return by_order[1 + (order > 0 ? 1 : 0) - (order < 0 ? 1 : 0)]; };
  truths answers{rows};
  truth* const output = answers.data();
  if (left.values.physical_layout() != layout::texts) {
    for (size_t row = 0; row < rows; ++row)
      output[row] =
          answer_for(compare_cells(left.values, left.position(row), right.values, right.position(row)));
    return answers;
  }
  const text_rows lefts{left};
  const text_rows rights{right};
  if (tested == relation::equal || tested == relation::not_equal)
    for (size_t row = 0; row < rows; ++row)
      output[row] = by_order[lefts[row] == rights[row] ? 1 : 0];
  else
    for (size_t row = 0; row < rows; ++row)
      output[row] = answer_for(lefts[row].compare(rights[row]));
  return answers;
}

} // namespace

truths compare_operands(relation tested, const operand& left, const operand& right, size_t rows) {
  truths answers;
  if (left.values.physical_layout() == layout::integers)
    answers = vectors::compare(tested, left.numbers<int64_t>(), right.numbers<int64_t>(), rows);
  else if (left.values.physical_layout() == layout::reals)
    answers = vectors::compare(tested, left.numbers<double>(), right.numbers<double>(), rows);
  else
    answers = compare_rows(tested, left, right, rows);
  set_unknown_where(left.nulls(rows), answers);
  set_unknown_where(right.nulls(rows), answers);
  return answers;
}

struct value_set::index {
  /// Up to this many integers, comparing with each in vectors beats hashing.
  static constexpr size_t most_compared = 16;

  column keys;
  boost::unordered_flat_set<int64_t> integers;
  boost::unordered_flat_set<std::string_view, text_hash> texts;
  uint64_t text_lengths = 0; ///< A bit for each length, modulo 64: most texts miss without being read.
};

value_set::value_set(const data_type& type, std::span<const value> members)
    : index_{std::make_unique<index>()} {
  column_builder present{type};
  for (const value& member : members) {
    has_null_ |= member.is_null();
    if (!member.is_null())
      present.add_value(member);
  }
  const column& keys = index_->keys = as_key(present.finish());
  for (size_t row = 0; row < keys.size(); ++row) {
    if (keys.physical_layout() == layout::texts) {
      index_->texts.insert(keys.text(row));
      index_->text_lengths |= uint64_t{1} << (keys.text(row).size() % 64);
    } else if (keys.size() > index::most_compared) {
      index_->integers.insert(keys.integers()[row]);
    }
  }
}

value_set::value_set(value_set&& other) noexcept = default;
value_set::~value_set() = default;

truths value_set::contains(const column& tested) const {
  const column keys = as_key(tested);
  const bool is_text = keys.physical_layout() == layout::texts;
  if (!is_text && index_->integers.empty())
    return vectors::is_among(keys.integers(), index_->keys.integers());
  truths answers{keys.size()};
  for (size_t row = 0; row < keys.size(); ++row) {
    if (is_text) {
      const std::string_view text = keys.text(row);
      answers[row] =
          truth_of((index_->text_lengths >> (text.size() % 64) & 1) != 0 && index_->texts.contains(text));
    } else {
      answers[row] = truth_of(index_->integers.contains(keys.integers()[row]));
    }
  }
  return answers;
}

} // namespace volley
