#include "runtime/catalog/lease.hpp"

#include "runtime/base/error.hpp"
#include "runtime/catalog/stamps.hpp"

#include <sys/file.h>
#include <unistd.h>

namespace volley {

lease::lease(const data_folder& folder, std::chrono::milliseconds duration)
    : folder_{folder.leases()}, id_{make_unique_id()}, duration_{duration} {}

lease::~lease() {
  if (lock_)
    unlink(lock_->path().c_str());
}

void lease::renew(database& catalog, int64_t now, int64_t oldest_version) {
  if (!lock_) {
    lock_ = file::create(lock_path(id_));
    if (flock(lock_->descriptor(), LOCK_EX) != 0)
      throw_system_error("lock", lock_->path());
  }
  catalog.execute("INSERT INTO leases VALUES ($1, $2, $3) "
                  "ON CONFLICT (id) DO UPDATE SET expiry_time = $2, oldest_version = $3",
                  {id_, now + duration_.count(), oldest_version});
}

void lease::note_oldest_version(database& catalog, int64_t oldest_version) const {
  catalog.execute("UPDATE leases SET oldest_version = $1 WHERE id = $2", {oldest_version, id_});
}

void lease::give_up(database& catalog) const {
  if (lock_)
    catalog.execute("DELETE FROM leases WHERE id = $1", {id_});
}

std::vector<std::string> lease::find_lapsed(database& catalog, int64_t now) const {
  std::vector<std::string> lapsed;
  for (const database::row& other : catalog.query("SELECT id, expiry_time FROM leases WHERE id <> $1", {id_}))
    if (other[1].integer() <= now || holder_has_died(other[0].text()))
      lapsed.push_back(other[0].text());
  return lapsed;
}

void lease::revoke(database& catalog, const std::string& lapsed_id) const {
  catalog.execute("DELETE FROM leases WHERE id = $1", {lapsed_id});
  if (holder_has_died(lapsed_id))
    unlink(lock_path(lapsed_id).c_str());
}

bool lease::holder_has_died(const std::string& lease_id) const {
  try {
    const file lock = file::open_for_reading(lock_path(lease_id));
    return flock(lock.descriptor(), LOCK_SH | LOCK_NB) == 0;
  } catch (const query_error&) {
    return false; // Without the file, only the expiry time can tell.
  }
}

} // namespace volley
