#include "runtime/catalog/s3_storage.hpp"

#include "runtime/base/error.hpp"
#include "runtime/catalog/s3_client.hpp"

#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>

namespace volley {
namespace {

/// Opens and locks the first folder that no other process is using.
file claim_cache_folder(const std::string& root) {
  for (size_t number = 0;; ++number) {
    file folder = file::open_for_reading(make_folder(fmt::format("{}/{}", root, number)));
    if (flock(folder.descriptor(), LOCK_EX | LOCK_NB) == 0)
      return folder;
    if (errno != EWOULDBLOCK)
      throw_system_error("lock", folder.path());
  }
}

class s3_storage final : public deep_storage {
public:
  s3_storage(const storage_options& options, file cache_folder)
      : deep_storage{cache_folder.path()}, lock_{std::move(cache_folder)}, limit_bytes_{options.cache_bytes},
        client_{options.deep_storage.substr(s3_scheme.size()), options.s3} {
    erase_local(partial_name);
    for (const auto& [path, bytes] : list_local("."))
      add(path, bytes, false);
    evict();
  }

  bool is_remote() const override { return true; }

  std::shared_ptr<const void> hold_if_local(std::span<const std::string> files) override {
    auto held = std::make_shared<holds>();
    for (const std::string& path : files)
      if (!held->emplace_back(hold(path)))
        return nullptr;
    return held;
  }

  std::shared_ptr<const void> fetch(std::span<const std::string> files) override {
    const std::scoped_lock transferring{transfer_mutex_};
    auto held = std::make_shared<holds>();
    for (const std::string& path : files)
      held->push_back(hold(path));
    for (size_t index = 0; index < files.size(); ++index) {
      if (!(*held)[index])
        (*held)[index] = download(files[index]);
      evict();
    }
    return held;
  }

  void store(const std::string& folder) override {
    const std::scoped_lock transferring{transfer_mutex_};
    for (const auto& [path, bytes] : list_local(folder))
      if (const auto cached = hold(path); !cached || !cached->is_in_bucket)
        upload(path);
    evict();
  }

  /// Only its writer knows of the file, so it need not wait behind other transfers.
  void store_file(const std::string& path) override {
    upload(path);
    evict();
  }

  file_sizes list(const std::string& folder) override { return client_.list(folder + "/"); }

  /// A stream's many small copies would use up the disk's inodes long before they filled the cache.
  void erase(const std::string& path) override {
    client_.erase(path);
    const std::scoped_lock lock{index_mutex_};
    if (const auto found = index_.find(path); found != index_.end() && found->second.use_count() == 1)
      drop(path);
  }

private:
  static constexpr const char* partial_name = "partial";

  struct cached_file {
    uint64_t bytes = 0;
    uint64_t last_use = 0;
    /// Known only once this process has transferred it. An earlier one may have failed to upload it, or have
    /// used another bucket.
    std::atomic<bool> is_in_bucket = false;
  };
  /// A file is in use while anything but the index points to its entry.
  using holds = std::vector<std::shared_ptr<const cached_file>>;

  std::shared_ptr<const cached_file> hold(const std::string& path) {
    const std::scoped_lock lock{index_mutex_};
    const auto found = index_.find(path);
    if (found == index_.end())
      return nullptr;
    found->second->last_use = ++uses_;
    return found->second;
  }

  std::shared_ptr<const cached_file> add(const std::string& path, uint64_t bytes, bool is_in_bucket) {
    const std::scoped_lock lock{index_mutex_};
    std::shared_ptr<cached_file>& cached = index_[path];
    if (!cached)
      cached = std::make_shared<cached_file>();
    cached_bytes_ += bytes - cached->bytes;
    cached->bytes = bytes;
    cached->last_use = ++uses_;
    cached->is_in_bucket = is_in_bucket;
    return cached;
  }

  void upload(const std::string& path) {
    const file written = file::open_for_reading(local_path(path));
    client_.upload(written, path);
    written.sync();
    add(path, written.size_bytes(), true);
  }

  /// A file gets its name only once it is whole and on disk, so a crash leaves no false copy.
  std::shared_ptr<const cached_file> download(const std::string& path) {
    erase_local(partial_name);
    file copy = file::create(local_path(partial_name));
    client_.download(path, copy);
    copy.sync();
    const std::string target = local_path(path);
    std::unique_lock lock{index_mutex_}; // Or dropping a neighbour could remove the empty folder.
    make_folder(target.substr(0, target.rfind('/')));
    if (rename(copy.path().c_str(), target.c_str()) != 0)
      throw_system_error("create", target);
    lock.unlock();
    return add(path, copy.size_bytes(), true);
  }

  void evict() {
    const std::scoped_lock lock{index_mutex_};
    if (cached_bytes_ <= limit_bytes_)
      return;
    std::multimap<uint64_t, std::string> unused_by_age;
    for (const auto& [path, cached] : index_)
      if (cached.use_count() == 1)
        unused_by_age.emplace(cached->last_use, path);
    for (auto oldest = unused_by_age.begin(); oldest != unused_by_age.end() && cached_bytes_ > limit_bytes_;
         ++oldest)
      drop(oldest->second);
  }

  /// The caller has locked the index.
  void drop(const std::string& path) {
    cached_bytes_ -= index_.extract(path).mapped()->bytes;
    erase_local(path);
  }

  file lock_;
  uint64_t limit_bytes_;
  s3_client client_;
  std::mutex transfer_mutex_;
  std::mutex index_mutex_;
  std::map<std::string, std::shared_ptr<cached_file>> index_;
  uint64_t cached_bytes_ = 0;
  uint64_t uses_ = 0;
};

} // namespace

std::shared_ptr<deep_storage> open_s3_storage(const storage_options& options, const std::string& cache_root) {
  return std::make_shared<s3_storage>(options, claim_cache_folder(cache_root));
}

} // namespace volley
