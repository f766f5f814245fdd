#pragma once

#include "sql/optimizer/statistics.hpp"

/// Estimates how many rows conditions keep. Values are taken to be even and columns to be independent.
namespace volley {

/// The share of `rows` that pass.
double selectivity(const expression& condition, const relation_statistics& rows);

/// The rows that pass, with the bounds that the condition puts on their columns.
relation_statistics after_filter(relation_statistics rows, const expression& condition);

struct key_statistics {
  const column_statistics* left = nullptr;
  const column_statistics* right = nullptr;
};

/// The share of all pairs of rows that agree on the keys.
double key_selectivity(std::span<const key_statistics> keys);

struct join_estimate {
  double matches = 0;       ///< Pairs of rows.
  double matched_share = 0; ///< Of the left rows.
};

join_estimate estimate_join(const logical::join& join, const relation_statistics& left,
                            const relation_statistics& right);

} // namespace volley
