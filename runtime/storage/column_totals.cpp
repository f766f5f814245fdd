#include "runtime/storage/column_totals.hpp"

#include "runtime/storage/distinct_sketch.hpp"

#include <algorithm>

namespace volley {
namespace {

/// The type that loses nothing of either.
data_type least_restrictive(const data_type& left, const data_type& right) {
  if (left == right)
    return left;
  if (left.is_numeric() && right.is_numeric())
    return type_kind::float64;
  if (left.kind() == type_kind::json || right.kind() == type_kind::json)
    return type_kind::json;
  if (left.kind() == type_kind::list || right.kind() == type_kind::list) {
    const auto element_of = [](const data_type& type) {
      return type.physical_layout() == layout::lists ? type.element() : type;
    };
    return data_type::list_of(least_restrictive(element_of(left), element_of(right)));
  }
  return left.is_multi_value() || right.is_multi_value() ? data_type::multi_value() : type_kind::text;
}

} // namespace

void column_totals::add(const column_summary& part, uint64_t segment_rows) {
  if (rows_ == 0)
    total_ = {.name = part.name, .type = part.type, .rankable = true};
  // A segment of only NULLs has no say in the type, unless all are such.
  const bool had_values = total_.null_rows < rows_;
  if (part.null_rows < segment_rows) {
    total_.type = had_values ? total_.type : part.type;
    has_bounds_ =
        has_bounds_ && part.type.kind() == total_.type.kind() && !part.min.is_null() && !part.max.is_null();
  }
  if (part.null_rows < segment_rows || !had_values)
    total_.type = least_restrictive(total_.type, part.type);
  rows_ += segment_rows;
  total_.rankable = total_.rankable && part.type.kind() == type_kind::text;
  total_.null_rows += part.null_rows;
  total_.values += part.values;
  total_.dictionary_entries += part.dictionary_entries;
  total_.plain_bytes += part.plain_bytes;
  most_entries_ = std::max(most_entries_, part.dictionary_entries);
  distinct_sketch::merge(sketch_, part.distinct_sketch);
  if (has_bounds_ && !part.min.is_null())
    widen_bounds(part);
}

table_column column_totals::finish(uint64_t table_rows) {
  total_.null_rows += table_rows - rows_;
  total_.distinct_values =
      std::min(std::max(distinct_sketch::estimate(sketch_), static_cast<double>(most_entries_)),
               static_cast<double>(total_.values));
  if (!has_bounds_)
    total_.min = total_.max = {};
  return std::move(total_);
}

void column_totals::widen_bounds(const column_summary& part) {
  if (total_.min.is_null() || compare(part.min, total_.min) < 0)
    total_.min = part.min;
  if (compare(part.max, total_.max) > 0)
    total_.max = part.max;
}

std::optional<table_column> describe_column(const table& source, std::string_view name) {
  column_totals totals;
  bool is_stored = false;
  for (const table_segment& segment : source.segments) {
    if (const column_summary* const stored = segment.summary->find_column(name)) {
      totals.add(*stored, segment.summary->rows);
      is_stored = true;
    }
  }
  return is_stored ? std::optional{totals.finish(source.rows)} : std::nullopt;
}

} // namespace volley
