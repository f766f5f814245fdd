#pragma once

#include <mutex>
#include <string>

namespace volley {

class catalog;

/// Ties a catalog to one deep storage, by keeping one of its marks. A process that was given another place
/// would publish segments that nobody else can read, and would take files that it cannot see for erased.
/// Thread-safe.
class storage_guard {
public:
  /// Throws unless the catalog's storage is the one that it was first written with. One that holds no segment
  /// and runs no task takes any.
  void check(catalog& tables);

private:
  std::mutex mutex_;
  std::string seen_mark_; ///< Found in the storage, which need not be listed again.
};

} // namespace volley
