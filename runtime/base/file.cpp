#include "runtime/base/file.hpp"

#include "runtime/base/error.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace volley {

file file::open_for_reading(std::string path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    throw_system_error("open", path);
  return {descriptor, std::move(path)};
}

file file::create(std::string path) {
  constexpr mode_t before_umask = 0666;
  const int descriptor = ::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, before_umask);
  if (descriptor < 0)
    throw_system_error("create", path);
  return {descriptor, std::move(path)};
}

file file::create_temporary(const std::string& folder) {
  std::string path = folder + "/volley-XXXXXX";
  const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0)
    throw_system_error("create a temporary file in", folder);
  ::unlink(path.c_str());
  return {descriptor, std::move(path)};
}

file::file(file&& other) noexcept
    : descriptor_{std::exchange(other.descriptor_, -1)}, path_{std::move(other.path_)} {}

file& file::operator=(file&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

file::~file() {
  if (descriptor_ >= 0)
    ::close(descriptor_);
}

uint64_t file::size_bytes() const {
  struct stat status = {};
  if (::fstat(descriptor_, &status) != 0)
    throw_system_error("examine", path_);
  return static_cast<uint64_t>(status.st_size);
}

void file::append(std::span<const char> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR)
      throw_system_error("write", path_);
    if (written > 0)
      bytes = bytes.subspan(static_cast<size_t>(written));
  }
}

void file::allocate(uint64_t first, uint64_t bytes) {
  errno = ::posix_fallocate(descriptor_, static_cast<off_t>(first), static_cast<off_t>(bytes));
  if (errno != 0)
    throw_system_error("find disk space for", path_);
}

void file::sync() const {
  if (::fsync(descriptor_) != 0)
    throw_system_error("sync", path_);
}

shared_array<char> file::map(size_t bytes) const {
  if (bytes == 0)
    return {};
  void* const address = ::mmap(nullptr, bytes, PROT_READ, MAP_SHARED, descriptor_, 0);
  if (address == MAP_FAILED)
    throw_system_error("map", path_);
  std::shared_ptr<const void> mapping{address, [bytes](void* mapped) { ::munmap(mapped, bytes); }};
  return {std::move(mapping), static_cast<const char*>(address), bytes};
}

} // namespace volley
