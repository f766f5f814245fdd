#include "runtime/formats/parquet/group_pruning.hpp"

#include "runtime/columns/column_builder.hpp"
#include "runtime/expressions/calls.hpp"
#include "runtime/formats/padded_text.hpp"
#include "runtime/formats/parquet/encodings.hpp"
#include "runtime/formats/parquet/leaf_values.hpp"

#include <cmath>

namespace volley::parquet {
namespace {

/// What is certain about one column of a row group, in the type that it is read in.
struct column_summary {
  value least; ///< NULL if unknown, like the next. Neither counts NaN.
  value greatest;
  bool may_have_nulls = true;
  bool may_have_values = true;
};

/// The least and the greatest value, as a column of two rows.
std::optional<column> decode_ends(const std::string& least, const std::string& greatest, const leaf& stored) {
  if (stored.physical == physical_type::bytes)
    return make_column(type_kind::binary, std::vector<value>{least, greatest});
  if (stored.physical == physical_type::boolean || stored.physical == physical_type::int96 ||
      least.size() != value_bytes(stored) || greatest.size() != value_bytes(stored))
    return std::nullopt;
  const buffer<char> both{least + greatest};
  return decode_values(text_of(both), encoding::plain, stored, 2);
}

/// The older fields order everything as signed, which is right only for plain numbers.
std::optional<column> stored_ends(const thrift::Statistics& statistics, const leaf& stored,
                                  bool has_type_order) {
  if (has_type_order && statistics.__isset.min && statistics.__isset.max)
    return decode_ends(statistics.min, statistics.max, stored);
  const bool is_signed_number =
      stored.physical < physical_type::bytes && stored.means != meaning::unsigned_integer;
  if (is_signed_number && statistics.__isset.signed_min && statistics.__isset.signed_max)
    return decode_ends(statistics.signed_min, statistics.signed_max, stored);
  return std::nullopt;
}

bool is_nan(const value& end) {
  return end.is_real() && std::isnan(end.real());
}

class group_judge {
public:
  group_judge(const parquet_file& file, const thrift::RowGroup& group, std::span<const field> columns,
              bool removes_null_bytes)
      : file_{file}, group_{group}, columns_{columns}, removes_null_bytes_{removes_null_bytes} {}

  bool is_never_true(const expression& condition) const {
    const auto never = [this](const expression& term) { return is_never_true(term); };
    if (condition.is_call(op::all_of))
      return std::ranges::any_of(condition.arguments(), never);
    if (condition.is_call(op::any_of))
      return std::ranges::all_of(condition.arguments(), never);
    const value_bounds outcome = bounds_of(condition, [this](column_id id) { return integer_bounds(id); });
    return (outcome.range && outcome.range->max == 0) || misses_literals(condition);
  }

private:
  column_summary summarize(column_id id) const {
    const field& wanted = columns_[id];
    const shape* const stored = file_.find_column(wanted.name);
    if (stored == nullptr)
      return {.may_have_values = false};
    const thrift::Statistics& statistics = group_.chunks[stored->first_leaf].metadata.statistics;
    if (stored->kind != shape::form::single || wanted.type.physical_layout() == layout::lists ||
        (removes_null_bytes_ && wanted.type == type_kind::text))
      return {};
    column_summary summary{.may_have_values = statistics.null_count != group_.row_count};
    // A conversion through text may give NULL, so the count holds only where the ends convert directly.
    const std::optional<column> ends = ends_of_chunk(file_, group_, *stored, wanted.type.kind());
    if (!ends || is_nan(ends->value_at(0)) || is_nan(ends->value_at(1)) ||
        compare(ends->value_at(0), ends->value_at(1)) > 0)
      return summary;
    summary.least = ends->value_at(0);
    summary.greatest = ends->value_at(1);
    summary.may_have_nulls = !statistics.__isset.null_count || statistics.null_count != 0;
    return summary;
  }

  value_bounds integer_bounds(column_id id) const {
    const column_summary summary = summarize(id);
    value_bounds bounds{.nullable = summary.may_have_nulls};
    if (summary.least.is_integer())
      bounds.range = integer_range{summary.least.integer(), summary.greatest.integer()};
    return bounds;
  }

  /// For what `bounds_of` leaves out: text, reals, and columns that are all NULL.
  bool misses_literals(const expression& test) const {
    if (!test.is_call() || test.arguments().empty() || !test.arguments().front().is_column())
      return false;
    const column_summary summary = summarize(test.arguments().front().id());
    if (test.is_call(op::is_not_null))
      return !summary.may_have_values;
    const bool seeks_equal = test.is_call(op::equal) || test.is_call(op::in_list);
    const bool seeks_less = test.is_call(op::less) || test.is_call(op::less_or_equal);
    const bool seeks_greater = test.is_call(op::greater) || test.is_call(op::greater_or_equal);
    if (!seeks_equal && !seeks_less && !seeks_greater)
      return false;
    if (!summary.may_have_values)
      return true;
    const auto is_missed = [&](const expression& other) {
      if (!other.is_literal() || other.type() != test.arguments().front().type() ||
          other.constant().is_null() || is_nan(other.constant()))
        return false;
      // NaN is above every number, and any row may hold it.
      const bool bounds_above = seeks_equal || (seeks_greater && !summary.greatest.is_real());
      return (!seeks_greater && compare(other.constant(), summary.least) < 0) ||
             (bounds_above && compare(other.constant(), summary.greatest) > 0);
    };
    return !summary.least.is_null() &&
           std::all_of(test.arguments().begin() + 1, test.arguments().end(), is_missed);
  }

  const parquet_file& file_;
  const thrift::RowGroup& group_;
  std::span<const field> columns_;
  bool removes_null_bytes_;
};

} // namespace

std::optional<column> ends_of_chunk(const parquet_file& file, const thrift::RowGroup& group,
                                    const shape& stored, type_kind wanted) {
  try {
    const std::optional<column> ends = stored_ends(group.chunks[stored.first_leaf].metadata.statistics,
                                                   stored.values, file.has_type_order(stored.first_leaf));
    return ends ? convert_directly(normalize(*ends, stored.values), stored.values, wanted) : std::nullopt;
  } catch (const damage&) {
    return std::nullopt; // The pages may still be sound.
  }
}

bool is_ruled_out(const parquet_file& file, const thrift::RowGroup& group, std::span<const field> columns,
                  const read_options& options) {
  const group_judge judge{file, group, columns, options.remove_null_bytes};
  return std::ranges::any_of(options.filters,
                             [&](const expression& filter) { return judge.is_never_true(filter); });
}

} // namespace volley::parquet
