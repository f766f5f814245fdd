#include "runtime/catalog/deep_storage.hpp"

#include "runtime/base/error.hpp"
#include "runtime/base/file.hpp"
#include "runtime/catalog/s3_storage.hpp"
#include "runtime/catalog/stamps.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <future>
#include <set>

namespace volley {
namespace {

namespace fs = std::filesystem;

/// Each sync waits for the disk, which can serve many at once.
void sync_files(std::span<const std::string> paths) {
  constexpr size_t files_per_thread = 8;
  constexpr size_t most_threads = 32;
  const size_t threads = std::clamp<size_t>(paths.size() / files_per_thread, 1, most_threads);
  const auto sync_share = [&](size_t first) {
    for (size_t number = first; number < paths.size(); number += threads)
      file::open_for_reading(paths[number]).sync();
  };
  std::vector<std::future<void>> others;
  for (size_t thread = 1; thread < threads; ++thread)
    others.push_back(std::async(std::launch::async, sync_share, thread));
  sync_share(0);
  for (std::future<void>& other : others)
    other.get();
}

/// Another process may be erasing meanwhile. A recursive iterator would end at the first folder that
/// vanished.
void add_files_under(const fs::path& root, const fs::path& folder, file_sizes& found) {
  std::error_code failure;
  for (fs::directory_iterator next{root / folder, failure}; !failure && next != end(next);
       next.increment(failure)) {
    const fs::path path = (folder / next->path().filename()).lexically_normal();
    std::error_code vanished;
    if (!next->is_symlink(vanished) && next->is_directory(vanished))
      add_files_under(root, path, found);
    else if (const uint64_t bytes = next->file_size(vanished); !vanished)
      found.emplace(path, bytes);
  }
  if (failure && failure != std::errc::no_such_file_or_directory)
    throw query_error{error_category::runtime_failure, "Cannot list [{}]: {}.", (root / folder).string(),
                      failure.message()};
}

class folder_storage final : public deep_storage {
public:
  explicit folder_storage(const std::string& path) : deep_storage{make_lasting_folder(path)} {}

  bool is_remote() const override { return false; }
  std::shared_ptr<const void> hold_if_local(std::span<const std::string> /*files*/) override {
    return token_;
  }
  std::shared_ptr<const void> fetch(std::span<const std::string> /*files*/) override { return token_; }

  void store(const std::string& folder) override {
    std::set<fs::path> folders;
    std::vector<std::string> files;
    for (const auto& [path, bytes] : list_local(folder)) {
      files.push_back(local_path(path));
      for (fs::path above = local_path(path); above != local_folder();) {
        above = above.parent_path();
        folders.insert(above);
      }
    }
    sync_files(files);
    for (const fs::path& named : folders)
      file::open_for_reading(named).sync();
  }

  void store_file(const std::string& path) override {
    file::open_for_reading(local_path(path)).sync();
    file::open_for_reading(fs::path{local_path(path)}.parent_path()).sync();
  }

  file_sizes list(const std::string& folder) override { return list_local(folder); }
  void erase(const std::string& path) override { erase_local(path); }

private:
  std::shared_ptr<const void> token_ = std::make_shared<char>();
};

} // namespace

void deep_storage::abandon(const std::string& folder) const {
  for (const auto& [path, bytes] : list_local(folder))
    erase_local(path);
}

std::vector<std::string> deep_storage::marks() {
  // Marks are only ever added, so of two lists one holds the other, however nodes race to add the first.
  const std::string folder = marks_folder;
  if (list(folder).empty()) {
    const std::string mark = folder + "/" + make_unique_id();
    make_lasting_folder(local_path(folder));
    file::create(local_path(mark));
    store_file(mark); // This one alone, since a cache may still hold the mark of another bucket.
  }
  std::vector<std::string> names;
  for (const auto& [path, bytes] : list(folder))
    names.push_back(path);
  return names;
}

file_sizes deep_storage::list_local(const std::string& folder) const {
  file_sizes found;
  add_files_under(local_folder_, folder, found);
  return found;
}

void deep_storage::erase_local(const std::string& path) const {
  if (unlink(local_path(path).c_str()) != 0 && errno != ENOENT)
    throw_system_error("erase", local_path(path));
  fs::path above = fs::path{path}.parent_path();
  while (!above.empty() && rmdir(local_path(above).c_str()) == 0)
    above = above.parent_path();
}

std::shared_ptr<deep_storage> open_deep_storage(const storage_options& options, const data_folder& folder) {
  if (options.deep_storage.starts_with(s3_scheme))
    return open_s3_storage(options, folder.cache());
  if (options.deep_storage.find("://") != std::string::npos)
    throw query_error{error_category::invalid_input, "Deep storage cannot be at [{}].", options.deep_storage}
        .hint("Name a folder, or s3://bucket/prefix.");
  return std::make_shared<folder_storage>(options.deep_storage.empty() ? folder.segments()
                                                                       : options.deep_storage);
}

} // namespace volley
