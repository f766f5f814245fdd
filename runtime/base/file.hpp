#pragma once

#include "runtime/memory/shared_array.hpp"

#include <cstdint>
#include <string>

namespace volley {

/// An open file. Every failure throws an error that names the path and the cause.
class file {
public:
  static file open_for_reading(std::string path);
  /// Fails if the path exists.
  static file create(std::string path);
  /// A file without a name, which the system erases once it is closed and unmapped, even after a crash.
  static file create_temporary(const std::string& folder);

  file(file&& other) noexcept;
  file& operator=(file&& other) noexcept;
  ~file();

  int descriptor() const { return descriptor_; }
  const std::string& path() const { return path_; }
  uint64_t size_bytes() const;

  void append(std::span<const char> bytes);
  /// Claims the disk space now, so that writing through a mapping cannot fail later.
  void allocate(uint64_t first, uint64_t bytes);
  /// Waits until the content, or a folder's list of names, is on disk.
  void sync() const;

  /// Maps the first `bytes` for reading. The mapping outlives this object, and may pass the file's end.
  shared_array<char> map(size_t bytes) const;

private:
  file(int descriptor, std::string path) : descriptor_{descriptor}, path_{std::move(path)} {}

  int descriptor_;
  std::string path_;
};

} // namespace volley
