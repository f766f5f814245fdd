#pragma once

#include "runtime/catalog/catalog.hpp"

namespace volley {

struct copy_totals {
  size_t tables = 0;
  size_t segments = 0;
  uint64_t bytes = 0;
};

/// Copies one moment of a catalog and its segments into one that has never held a table. `source` may be in
/// use meanwhile. Unused segments, rules, append keys and stream offsets go along; the history of tasks does
/// not.
///
/// Both backing up and restoring are this. If it fails, `target` has no tables, and it may be run again.
copy_totals copy_catalog(catalog& source, catalog& target);

} // namespace volley
