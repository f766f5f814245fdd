#pragma once

#include "schema/plan.capnp.h"

#include <memory>
#include <optional>
#include <vector>

namespace volley {

class key_filter;
class sort_cutoff;

/// What the later operators of a stage tell its scan about rows that they would drop anyway.
struct scan_hints {
  struct join_key {
    uint32_t column = 0;
    /// It is filled by the time the stage's preparation is complete.
    std::shared_ptr<const key_filter> filter;
  };

  std::vector<join_key> join_keys;
  std::shared_ptr<const sort_cutoff> cutoff;
  uint32_t cutoff_column = 0;
};

/// The column of a table scan that comes unchanged to `position` after so many steps, if there is one and if
/// those steps do not mind losing rows.
std::optional<uint32_t> find_scanned_column(schema::Stage::Reader stage, uint32_t steps, uint32_t position);

} // namespace volley
