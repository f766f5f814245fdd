#pragma once

#include "runtime/catalog/database.hpp"
#include "runtime/catalog/deep_storage.hpp"

/// Erasing the files that no query can reach. Each step may be cut short and repeated, by any process.
namespace volley {

/// When the oldest thing that waits to be erased became useless, in epoch milliseconds. It only reads.
std::optional<int64_t> find_oldest_waste(database& catalog);

/// Erases what was useless by `latest_time`: the strays of tasks, and the segments that neither a lease nor a
/// snapshot of `own_oldest_version` can see. A few files that cannot be erased hold up no others; it throws
/// for them at its end.
void erase_waste(database& catalog, deep_storage& storage, int64_t latest_time, int64_t own_oldest_version);

/// Erases the files in a task's folder that are not segments. The task must have ended.
void erase_strays(database& catalog, deep_storage& storage, const std::string& folder);

} // namespace volley
