#pragma once

#include "runtime/catalog/data_folder.hpp"
#include "runtime/catalog/storage_options.hpp"

#include <map>
#include <memory>
#include <span>
#include <vector>

namespace volley {

/// Sizes in bytes, by path.
using file_sizes = std::map<std::string, uint64_t>;

/// Where segments live. Workers read and write only `local_folder`, which is deep storage itself or a cache
/// of it. Paths are relative to both. Thread-safe; all but the first three functions may block.
class deep_storage {
public:
  static constexpr const char* marks_folder = "marks";

  virtual ~deep_storage() = default;

  const std::string& local_folder() const { return local_folder_; }
  virtual bool is_remote() const = 0;
  /// Like `fetch`, but null if that would have to download.
  virtual std::shared_ptr<const void> hold_if_local(std::span<const std::string> files) = 0;

  /// The files are in the local folder for as long as the result is held.
  virtual std::shared_ptr<const void> fetch(std::span<const std::string> files) = 0;
  /// Makes durable all that was written under a folder, if anything was.
  virtual void store(const std::string& folder) = 0;
  /// The same for one file, with fewer waits for the disk. Its folder must come from `make_lasting_folder`.
  virtual void store_file(const std::string& path) = 0;
  /// Erases what was written under a folder that will never be published.
  void abandon(const std::string& folder) const;

  /// All the files under a folder.
  virtual file_sizes list(const std::string& folder) = 0;
  /// Does nothing if there is no such file.
  virtual void erase(const std::string& path) = 0;

  /// Names of files that tell this storage from all others. Any two calls, on any nodes, share at least one.
  std::vector<std::string> marks();

protected:
  explicit deep_storage(std::string local_folder) : local_folder_{std::move(local_folder)} {}

  std::string local_path(const std::string& path) const { return local_folder_ + "/" + path; }
  file_sizes list_local(const std::string& folder) const;
  /// Also erases the folders that this leaves empty.
  void erase_local(const std::string& path) const;

private:
  std::string local_folder_;
};

std::shared_ptr<deep_storage> open_deep_storage(const storage_options& options, const data_folder& folder);

} // namespace volley
