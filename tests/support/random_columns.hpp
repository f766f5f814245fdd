#pragma once

#include "runtime/columns/column.hpp"

#include <random>

namespace volley {

/// Seeded values with the repeats, NULLs and extremes that make operators go wrong.
class random_columns {
public:
  explicit random_columns(uint64_t seed) : engine_{seed} {}

  /// From 0 up to, but without, `end`.
  size_t below(size_t end) { return engine_() % end; }
  int64_t any_integer() { return static_cast<int64_t>(engine_()); }

  /// Of any layout, nested up to twice.
  data_type any_type();
  /// Each call picks its own range and share of NULLs.
  std::vector<value> values(const data_type& type, size_t count);
  /// Perhaps a slice of a longer column, and if text, perhaps coded.
  column column_of(const data_type& type, std::span<const value> content);
  std::vector<uint32_t> rows(size_t count, size_t end);

private:
  value one_value(const data_type& type, unsigned bits, size_t nulls_in_ten);

  std::mt19937_64 engine_;
};

std::vector<value> values_of(const column& source);

} // namespace volley
