#include "runtime/operators/segment_column.hpp"

namespace volley {

segment_column::segment_column(const stored_column* stored, data_type type, const ranking* ranks,
                               size_t rank_source)
    : stored_{stored}, type_{std::move(type)} {
  if (ranks != nullptr)
    numbering_ = stored != nullptr ? ranks->ranks_of_codes(rank_source) : std::span<const uint32_t>{};
  if (stored == nullptr || ranks != nullptr || stored->type == type_)
    return;
  if (stored->data.is_all_null()) { // Its type may be one that no cast leads from.
    stored_ = nullptr;
    return;
  }
  // Where the table has lists and the segment single values, `convert` wraps them after the cast.
  const bool has_lists = stored->type.physical_layout() == layout::lists;
  const data_type target = type_.physical_layout() == layout::lists && !has_lists ? type_.element() : type_;
  const data_type source =
      stored->type.is_multi_value() ? data_type::list_of(stored->type.element()) : stored->type;
  if (source != target)
    cast_.emplace(make_cast(expression::column(0, source), target));
}

column segment_column::read(block_selection& selection) {
  if (selection.is_whole())
    return read(selection.first(), selection.size());
  const bool is_dense = !selection.bitmap().empty() && selection.size() * 4 >= selection.block_rows();
  if (!is_dense || stored_ == nullptr || stored_->data.has_nulls() ||
      !stored_->data.gives_numbers(numbering_))
    return read(selection.rows());
  prefetch_after(selection.first(), selection.block_rows());
  return convert(stored_->data.read_marked(selection.first(), selection.block_rows(), selection.bitmap(),
                                           selection.size(), numbering_));
}

column segment_column::read(size_t first, size_t count) {
  if (stored_ == nullptr)
    return nulls(count);
  prefetch_after(first, count);
  return convert(stored_->data.read(first, count, numbering_));
}

column segment_column::read(row_span rows) {
  return stored_ == nullptr ? nulls(rows.size()) : convert(stored_->data.gather(rows, numbering_));
}

/// The hardware stops looking ahead at each page, and a narrow column's block is only a page or two.
void segment_column::prefetch_after(size_t first, size_t count) const {
  if (stored_->data.numbers.bits <= 32)
    stored_->data.numbers.prefetch(first + count, count);
}

column segment_column::nulls(size_t count) const {
  if (!numbering_)
    return repeat_value(type_, {}, count);
  const bool has_lists = type_.physical_layout() == layout::lists;
  return repeat_value(has_lists ? data_type::multi_value(type_kind::bigint) : type_kind::bigint, {}, count);
}

column segment_column::convert(column values) {
  if (cast_)
    values = cast_->evaluate({{values}, values.size()});
  if (type_.physical_layout() == layout::lists && values.physical_layout() != layout::lists)
    return as_lists_of_one(values);
  return values;
}

const stored_values* segment_column::ordered_numbers() const {
  if (stored_ == nullptr || cast_)
    return nullptr;
  const stored_values& data = stored_->type.is_multi_value() ? stored_->data.children.front() : stored_->data;
  // The bits of reals are ordered as the reals are, as long as none has its sign set.
  const bool is_ordered = data.shape == layout::integers ||
                          (data.shape == layout::reals && (data.divisor != 0 || data.numbers.min >= 0)) ||
                          (data.shape == layout::texts && stored_->type.kind() == type_kind::text);
  return is_ordered ? &data : nullptr;
}

value segment_column::value_of(int64_t number) const {
  const stored_values& data = *ordered_numbers();
  if (data.shape == layout::integers)
    return number;
  if (data.shape == layout::reals)
    return data.divisor != 0 ? static_cast<double>(number) / data.divisor
                             : __builtin_bit_cast(double, number);
  if (!numbering_)
    return data.dictionary->entries().text_at(number);
  return numbering_->empty() ? number : (*numbering_)[number];
}

bool segment_column::has_bounds() const {
  return stored_ != nullptr && stored_->type == type_ && stored_->data.shape == layout::integers;
}

value_bounds segment_column::bounds(std::optional<size_t> block) const {
  if (!has_bounds())
    return {};
  const stored_numbers& numbers = stored_->data.numbers;
  const auto [min, max] = block ? numbers.block_bounds[*block] : kernels::extremes{numbers.min, numbers.max};
  return {.range = integer_range{min, max}, .nullable = stored_->data.has_nulls()};
}

bool segment_column::is_clustered() const {
  if (!has_bounds())
    return false;
  const auto width = [](int64_t min, int64_t max) {
    return static_cast<uint64_t>(max) - static_cast<uint64_t>(min);
  };
  const stored_numbers& numbers = stored_->data.numbers;
  const kernels::extremes& middle = numbers.block_bounds[numbers.block_bounds.size() / 2];
  return width(middle.min, middle.max) <= width(numbers.min, numbers.max) / 2;
}

} // namespace volley
