#include "runtime/formats/stored_file.hpp"

#include "runtime/formats/http_files.hpp"
#include "runtime/formats/s3_files.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace volley {
namespace {

class inline_file final : public stored_file {
public:
  explicit inline_file(std::string_view data) : data_{data} {}

  size_t read_at(uint64_t offset, std::span<char> output) override {
    return data_.copy(output.data(), output.size(), std::min<uint64_t>(offset, data_.size()));
  }

private:
  std::string_view data_;
};

/// A listed path has no links, so one that appeared since then could lead anywhere. Nor may a pipe that took
/// the file's place hold up the thread.
int open_listed(const std::string& path) {
  constexpr int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  const open_how how{.flags = flags, .resolve = RESOLVE_NO_SYMLINKS};
  const long descriptor = ::syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how);
  const bool lacks_the_call = descriptor < 0 && (errno == ENOSYS || errno == EPERM);
  return lacks_the_call ? ::open(path.c_str(), flags) : static_cast<int>(descriptor);
}

class local_file final : public stored_file {
public:
  explicit local_file(const std::string& path) : path_{path}, descriptor_{open_listed(path)} {
    if (descriptor_ < 0 && errno == ELOOP)
      throw unreadable_input(path, "", "A link took its place after it was listed.");
    if (descriptor_ < 0)
      throw_system_error("open", path);
  }
  local_file(const local_file&) = delete;
  local_file& operator=(const local_file&) = delete;
  ~local_file() override { ::close(descriptor_); }

  size_t read_at(uint64_t offset, std::span<char> output) override {
    size_t filled = 0;
    while (filled < output.size()) {
      const ssize_t count = ::pread(descriptor_, output.data() + filled, output.size() - filled,
                                    static_cast<off_t>(offset + filled));
      if (count == 0)
        break;
      if (count < 0 && errno != EINTR)
        throw_system_error("read", path_);
      filled += std::max<ssize_t>(count, 0);
    }
    return filled;
  }

private:
  std::string path_;
  int descriptor_;
};

} // namespace

std::unique_ptr<stored_file> open_stored(const input_file& source) {
  if (source.inline_data)
    return std::make_unique<inline_file>(*source.inline_data);
  if (is_s3_url(source.path))
    return open_s3_file(source);
  if (is_http_url(source.path))
    return open_http_file(source);
  return std::make_unique<local_file>(source.path);
}

} // namespace volley
