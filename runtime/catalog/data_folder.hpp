#pragma once

#include <string>

namespace volley {

/// Where things lie in a data folder. Any number of processes on a host may share one.
class data_folder {
public:
  /// Creates the folder, and those for spill files and leases.
  explicit data_folder(const std::string& path);

  const std::string& path() const { return path_; }
  std::string segments() const { return path_ + "/segments"; }
  std::string cache() const { return path_ + "/cache"; }
  std::string spill() const { return path_ + "/spill"; }
  std::string uploads() const { return path_ + "/uploads"; }
  std::string leases() const { return path_ + "/leases"; }
  std::string catalog_file() const { return path_ + "/catalog.db"; }

private:
  std::string path_;
};

/// Creates a folder and those above it, and returns its absolute path.
std::string make_folder(const std::string& path);
/// The same, and waits until what it created is on disk.
std::string make_lasting_folder(const std::string& path);

} // namespace volley
