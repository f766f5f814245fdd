#pragma once

#include "app/http/router.hpp"

#include <mutex>
#include <set>

namespace volley {

/// Files that clients sent in order to load them. Each lies in a folder of its own, named by its id, until it
/// is deleted or the server stops. What a client or a crash left behind is erased after a day.
class uploads {
public:
  explicit uploads(const std::string& data_folder);
  uploads(const uploads&) = delete;
  uploads& operator=(const uploads&) = delete;
  ~uploads();

  void add_routes(router& routes);

private:
  class incoming_file;

  /// Makes an empty folder, and returns its id.
  std::string reserve();
  /// False if this server has no such upload.
  bool erase(const std::string& id);
  void erase_abandoned() const;

  std::string folder_;
  std::mutex mutex_;
  std::set<std::string> ids_;
};

} // namespace volley
