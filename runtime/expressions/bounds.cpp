#include "runtime/base/error.hpp"
#include "runtime/expressions/call_building.hpp"
#include "runtime/expressions/calls.hpp"
#include "runtime/expressions/conversions.hpp"
#include "runtime/functions/time_units.hpp"

#include <algorithm>
#include <array>

/// A range speaks only of values other than NULL. Nothing is promised about a row that fails.
namespace volley {
namespace {

using optional_range = std::optional<integer_range>;
using wide = __int128;

constexpr integer_range every_integer{INT64_MIN, INT64_MAX};

integer_range range_or_all(const value_bounds& bounds) {
  return bounds.range.value_or(every_integer);
}

/// The range of the candidates; those out of 64 bits would be errors.
integer_range spanning(std::initializer_list<wide> candidates) {
  const auto narrow = [](wide number) {
    return static_cast<int64_t>(std::clamp<wide>(number, INT64_MIN, INT64_MAX));
  };
  return {narrow(std::min(candidates)), narrow(std::max(candidates))};
}

integer_range decided(bool always, bool never) {
  return {always ? 1 : 0, never && !always ? 0 : 1};
}

bool is_one_of(const expression& call, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, call.function()) != names.end();
}

wide magnitude(const integer_range& range) {
  return std::max(-wide{range.min}, wide{range.max});
}

optional_range arithmetic_range(const expression& call, const integer_range& left,
                                const integer_range& right) {
  const wide low = left.min;
  const wide high = left.max;
  if (call.is_call(op::add))
    return spanning({low + right.min, high + right.max});
  if (call.is_call(op::subtract))
    return spanning({low - right.max, high - right.min});
  if (call.is_call(op::multiply))
    return spanning({low * right.min, low * right.max, high * right.min, high * right.max});
  if (call.is_call("MOD")) {
    const wide largest = std::max<wide>(magnitude(right) - 1, 0);
    return spanning({std::clamp<wide>(low, -largest, 0), std::clamp<wide>(high, 0, largest)});
  }
  if (right.min <= 0 && right.max >= 0)
    return spanning({-magnitude(left), magnitude(left)});
  return spanning({low / right.min, low / right.max, high / right.min, high / right.max});
}

integer_range comparison_range(const expression& call, integer_range left, integer_range right) {
  if (call.is_call(op::greater) || call.is_call(op::greater_or_equal))
    std::swap(left, right);
  if (call.is_call(op::less) || call.is_call(op::greater))
    return decided(left.max < right.min, left.min >= right.max);
  if (call.is_call(op::less_or_equal) || call.is_call(op::greater_or_equal))
    return decided(left.max <= right.min, left.min > right.max);
  const bool same = left.min == right.max && left.max == right.min;
  const bool apart = left.max < right.min || right.max < left.min;
  return call.is_call(op::equal) ? decided(same, apart) : decided(apart, same);
}

/// For a call that never falls as its first argument grows, and whose other arguments are literals.
optional_range rising_range(const expression& call, const integer_range& input) {
  const auto value_at = [&](int64_t point) -> std::optional<int64_t> {
    std::vector<expression> arguments = call.arguments();
    arguments.front() = expression::literal(point, arguments.front().type());
    const auto result = evaluate_constant_call(call.with_arguments(std::move(arguments)));
    return result && result->constant().is_integer() ? std::optional{result->constant().integer()}
                                                     : std::nullopt;
  };
  const auto low = value_at(input.min);
  const auto high = value_at(input.max);
  return low && high ? optional_range{{*low, *high}} : std::nullopt;
}

class call_bounds {
public:
  call_bounds(const expression& call, std::vector<value_bounds> arguments)
      : call_{call}, arguments_{std::move(arguments)} {}

  value_bounds bounds() const {
    value_bounds found{.nullable = nullable()};
    if (call_.type().kind() == type_kind::boolean)
      found.range = predicate_range();
    else if (call_.type().physical_layout() == layout::integers)
      found.range = number_range();
    return found;
  }

private:
  /// The arguments of a CASE, a COALESCE, a GREATEST or a LEAST that can be its result.
  std::vector<size_t> results() const {
    std::vector<size_t> positions;
    for (size_t position = 0; position < arguments_.size(); ++position)
      if (!call_.is_call(op::choose) || position % 2 == 1 || position + 1 == arguments_.size())
        positions.push_back(position);
    return positions;
  }

  bool cast_keeps_every_value() const {
    const data_type& from = call_.arguments().front().type();
    return is_plain_scalar(from) && from.kind() != type_kind::text &&
           (!from.is_real() || call_.type().is_real());
  }

  bool nullable() const {
    const auto may_be_null = [&](size_t position) { return arguments_[position].nullable; };
    if (is_one_of(call_, {op::is_null, op::is_not_null, op::is_true, op::is_false, op::not_distinct}))
      return false;
    if (is_one_of(call_, {op::coalesce, "GREATEST", "LEAST"}))
      return std::ranges::all_of(results(), may_be_null);
    const bool null_only_from_null =
        is_one_of(call_, {op::choose,    op::all_of, op::any_of,        op::negation, op::equal,
                          op::not_equal, op::less,   op::less_or_equal, op::greater,  op::greater_or_equal,
                          op::in_list,   op::like,   op::add,           op::subtract, op::multiply,
                          op::divide,    op::negate, op::concatenate,   "MOD",        "ABS",
                          "LENGTH",      "CONCAT",   "LOWER",           "UPPER",      "TIME_EXTRACT",
                          "TIME_FLOOR",  "TIME_CEIL"}) ||
        (call_.is_call(op::cast) && cast_keeps_every_value());
    return !null_only_from_null || std::ranges::any_of(results(), may_be_null);
  }

  integer_range argument(size_t position) const { return range_or_all(arguments_[position]); }

  /// An AND is never true if one term never is, and never false if none ever is. OR is the mirror image.
  integer_range connective_range() const {
    integer_range combined = argument(0);
    for (size_t position = 1; position < arguments_.size(); ++position) {
      const integer_range next = argument(position);
      if (call_.is_call(op::all_of))
        combined = {std::min(combined.min, next.min), std::min(combined.max, next.max)};
      else
        combined = {std::max(combined.min, next.min), std::max(combined.max, next.max)};
    }
    return decided(combined.min >= 1, combined.max <= 0);
  }

  integer_range predicate_range() const {
    const integer_range first = argument(0);
    const bool is_present = !arguments_[0].nullable;
    if (is_one_of(call_, {op::all_of, op::any_of}))
      return connective_range();
    if (call_.is_call(op::negation))
      return decided(first.max <= 0, first.min >= 1);
    if (call_.is_call(op::is_true))
      return decided(is_present && first.min >= 1, first.max <= 0);
    if (call_.is_call(op::is_false))
      return decided(is_present && first.max <= 0, first.min >= 1);
    if (is_one_of(call_, {op::is_null, op::is_not_null}))
      return decided(is_present && call_.is_call(op::is_not_null), is_present && call_.is_call(op::is_null));
    if (!arguments_[0].range)
      return {0, 1};
    if (is_one_of(call_,
                  {op::equal, op::not_equal, op::less, op::less_or_equal, op::greater, op::greater_or_equal}))
      return comparison_range(call_, first, argument(1));
    const auto lies_apart = [&](const value_bounds& other) {
      return other.range && (other.range->max < first.min || other.range->min > first.max);
    };
    return decided(false, call_.is_call(op::in_list) &&
                              std::all_of(arguments_.begin() + 1, arguments_.end(), lies_apart));
  }

  optional_range union_of_results() const {
    optional_range all;
    for (const size_t position : results()) {
      const expression& result = call_.arguments()[position];
      if (result.is_literal() && result.constant().is_null())
        continue;
      const integer_range next = argument(position);
      all = all ? spanning({all->min, all->max, next.min, next.max}) : next;
    }
    return all;
  }

  optional_range extract_range() const {
    if (!call_.arguments()[1].constant().is_text())
      return std::nullopt;
    const time_field& unit = time_field_named(call_.arguments()[1].constant().text());
    if (unit.cycle || !arguments_[0].range)
      return unit.cycle;
    return rising_range(call_, argument(0));
  }

  optional_range number_range() const {
    const integer_range first = argument(0);
    if (is_one_of(call_, {op::add, op::subtract, op::multiply, op::divide, "MOD"}))
      return arithmetic_range(call_, first, argument(1));
    if (call_.is_call(op::negate))
      return spanning({-wide{first.max}, -wide{first.min}});
    if (call_.is_call("ABS"))
      return spanning({std::max<wide>({first.min, -wide{first.max}, 0}), magnitude(first)});
    if (is_one_of(call_, {op::choose, op::coalesce, "GREATEST", "LEAST"}))
      return union_of_results();
    if (is_one_of(call_, {"LENGTH", "STRPOS", "ARRAY_LENGTH"}))
      return integer_range{0, UINT32_MAX};
    if (call_.is_call("BITWISE_AND") && (first.min >= 0 || argument(1).min >= 0))
      return integer_range{0, first.min >= 0 && (argument(1).min < 0 || first.max < argument(1).max)
                                  ? first.max
                                  : argument(1).max};
    if (call_.is_call("TIME_EXTRACT"))
      return extract_range();
    if (call_.is_call("NULLIF") ||
        (call_.is_call(op::cast) && is_stored_alike(call_.arguments().front().type(), call_.type())))
      return arguments_[0].range;
    if (arguments_[0].range && is_one_of(call_, {"TIME_FLOOR", "TIME_CEIL"}))
      return rising_range(call_, first);
    return std::nullopt;
  }

  const expression& call_;
  std::vector<value_bounds> arguments_;
};

} // namespace

value_bounds bounds_of(const expression& tree, const std::function<value_bounds(column_id)>& column_bounds) {
  if (tree.type().is_multi_value())
    return {};
  if (tree.is_literal()) {
    const value& constant = tree.constant();
    return {constant.is_integer() ? optional_range{{constant.integer(), constant.integer()}} : std::nullopt,
            constant.is_null()};
  }
  if (tree.is_column()) {
    value_bounds known = column_bounds(tree.id());
    if (!known.range && tree.type().kind() == type_kind::boolean)
      known.range = integer_range{0, 1};
    return known;
  }
  if (tree.arguments().empty())
    return {};
  // Scans ask for each block, and walking so long a list takes longer than testing the block's rows.
  constexpr size_t longest_walked_list = 512;
  if (tree.is_call(op::in_list) && tree.arguments().size() > longest_walked_list)
    return {integer_range{0, 1}};
  std::vector<value_bounds> arguments;
  arguments.reserve(tree.arguments().size());
  for (const expression& argument : tree.arguments())
    arguments.push_back(bounds_of(argument, column_bounds));
  value_bounds found = call_bounds{tree, std::move(arguments)}.bounds();
  if (found.range && found.range->min == INT64_MIN && found.range->max == INT64_MAX)
    found.range.reset();
  return found;
}

} // namespace volley
