#pragma once

#include "runtime/storage/table.hpp"

#include <optional>

namespace volley {

/// Sums up one column over the segments that have it.
class column_totals {
public:
  void add(const column_summary& part, uint64_t segment_rows);
  table_column finish(uint64_t table_rows);

private:
  void widen_bounds(const column_summary& part);

  table_column total_;
  uint64_t rows_ = 0;
  uint64_t most_entries_ = 0;
  bool has_bounds_ = true;
  std::string sketch_;
};

/// Of any stored column, even a hidden one. Nothing if no segment has it.
std::optional<table_column> describe_column(const table& source, std::string_view name);

} // namespace volley
