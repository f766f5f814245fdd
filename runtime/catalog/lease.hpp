#pragma once

#include "runtime/base/file.hpp"
#include "runtime/catalog/data_folder.hpp"
#include "runtime/catalog/database.hpp"

#include <chrono>

namespace volley {

/// A process's claim on its unfinished tasks and on the snapshots that it reads. It lapses unless it is
/// renewed. The process also locks a file, so that its neighbours need not wait to learn of its death.
class lease {
public:
  lease(const data_folder& folder, std::chrono::milliseconds duration);
  lease(const lease&) = delete;
  lease& operator=(const lease&) = delete;
  ~lease();

  const std::string& id() const { return id_; }
  std::chrono::milliseconds duration() const { return duration_; }

  /// Takes or extends the lease.
  void renew(database& catalog, int64_t now, int64_t oldest_version);
  /// Does not take or extend it.
  void note_oldest_version(database& catalog, int64_t oldest_version) const;
  void give_up(database& catalog) const;

  /// The leases of other processes that have run out or died.
  std::vector<std::string> find_lapsed(database& catalog, int64_t now) const;
  /// Removes a lease that `find_lapsed` named.
  void revoke(database& catalog, const std::string& lapsed_id) const;

private:
  std::string lock_path(const std::string& lease_id) const { return folder_ + "/" + lease_id; }
  bool holder_has_died(const std::string& lease_id) const;

  std::string folder_;
  std::string id_;
  std::chrono::milliseconds duration_;
  std::optional<file> lock_;
};

} // namespace volley
