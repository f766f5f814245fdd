#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/expressions/expression.hpp"
#include "schema/plan.capnp.h"

#include <optional>

namespace volley {

struct join_side {
  std::vector<uint32_t> keys;
  std::vector<uint32_t> output;
  std::vector<data_type> types;

  /// The keys of some rows, as integers or text. A multi-value key gives its one value.
  std::vector<column> keys_of(const batch& rows) const;
  column key_from(size_t number, const column& values) const;
};

/// A `Join` message, read once.
struct join_plan {
  explicit join_plan(schema::Join::Reader plan);

  /// Whether it only asks if a probe row has any match.
  bool tests_existence() const;
  bool keeps_unmatched_probe_rows() const;
  bool keeps_unmatched_build_rows() const;
  /// Whether a key is a single number that NULL never matches.
  bool is_number_key(size_t number) const;
  /// The build columns that are read after the table has been built.
  std::vector<uint32_t> stored_build_columns() const;

  schema::JoinKind kind;
  join_side probe;
  join_side build;
  std::vector<bool> nulls_match;
  std::optional<expression> residual;
};

} // namespace volley
