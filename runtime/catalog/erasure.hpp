#pragma once

#include "runtime/catalog/database.hpp"
#include "runtime/catalog/deep_storage.hpp"

/// Erasing the files that no query can reach. Each step may be cut short and repeated, by any process.
namespace volley {

/// When the oldest thing that waits to be erased became useless, in epoch milliseconds. It only reads.
std::optional<int64_t> find_oldest_waste(database& catalog);

/// Erases the segments that were wholly replaced by `latest_time`, and that neither a lease nor a snapshot of
/// `own_oldest_version` can see.
void erase_replaced_segments(database& catalog, deep_storage& storage, int64_t latest_time,
                             int64_t own_oldest_version);

/// Erases the files in a task's folder that are not segments. The task must have ended.
void erase_strays(database& catalog, deep_storage& storage, const std::string& folder);

/// Does that a last time for the tasks that ended by `latest_time`, since a lost worker may have gone on
/// writing.
void sweep_task_folders(database& catalog, deep_storage& storage, int64_t latest_time);

} // namespace volley
