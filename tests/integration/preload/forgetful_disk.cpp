// Loaded into a server with LD_PRELOAD, this notes all that POSIX promises would outlive a loss of power, and
// no more: a file's content as of its last sync, and a folder's names as of its own.
//
// Each note is a file in VOLLEY_SYNCED_NOTES, named by the inode's number. A folder's has a line for each
// name, with `d` or `f` and the inode. All that is in VOLLEY_SYNCED_ROOT at the start counts as synced.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <set>
#include <string>

namespace {

namespace fs = std::filesystem;

fs::path folder_named_by(const char* variable) {
  const char* const path = std::getenv(variable);
  if (path == nullptr)
    std::abort();
  return path;
}

class sync_notes {
public:
  sync_notes() {
    const fs::path root = folder_named_by("VOLLEY_SYNCED_ROOT");
    note_path(root);
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator{root})
      note_path(entry.path());
  }

  void note(int descriptor) {
    const std::scoped_lock lock{mutex_};
    const fs::path path = "/proc/self/fd/" + std::to_string(descriptor);
    const struct stat status = pin(path);
    const fs::path draft = notes_ / "draft";
    if (std::ofstream output{draft}; S_ISDIR(status.st_mode))
      list_names(path, output);
    else
      copy_content(descriptor, output);
    fs::rename(draft, notes_ / std::to_string(status.st_ino));
  }

private:
  void note_path(const fs::path& path) {
    const int descriptor = open(path.c_str(), O_RDONLY);
    note(descriptor);
    close(descriptor);
  }

  /// Keeps the inode open for good, so that no other file gets its number. The number is 0 if it is gone.
  struct stat pin(const fs::path& path) {
    struct stat status = {};
    const int held = open(path.c_str(), O_PATH);
    if (held >= 0 && (fstat(held, &status) != 0 || !pinned_.insert(status.st_ino).second))
      close(held);
    return status;
  }

  void list_names(const fs::path& folder, std::ostream& output) {
    std::error_code erased;
    for (const fs::directory_entry& entry : fs::directory_iterator{folder, erased})
      if (const struct stat status = pin(entry.path()); status.st_ino != 0)
        output << (S_ISDIR(status.st_mode) ? "d " : "f ") << status.st_ino << ' ' << entry.path().filename()
               << '\n';
  }

  /// Through the caller's descriptor, since closing another would drop SQLite's locks.
  static void copy_content(int descriptor, std::ostream& output) {
    std::array<char, 65'536> bytes{};
    off_t offset = 0;
    for (ssize_t count = 0; (count = pread(descriptor, bytes.data(), bytes.size(), offset)) > 0;
         offset += count)
      output.write(bytes.data(), count);
  }

  fs::path notes_ = folder_named_by("VOLLEY_SYNCED_NOTES");
  std::mutex mutex_;
  std::set<ino_t> pinned_;
};

sync_notes notes; // NOLINT(cert-err58-cpp): a failure should end the server.

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] int fsync(int descriptor) {
  notes.note(descriptor);
  return 0;
}

extern "C" [[gnu::visibility("default")]] int fdatasync(int descriptor) {
  return fsync(descriptor);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
