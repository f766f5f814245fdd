#pragma once

#include "runtime/base/file.hpp"
#include "runtime/catalog/deep_storage.hpp"

#include <mutex>

namespace volley {

/// The keys, the region and the server that the usual `AWS_` variables name.
s3_options s3_options_from_environment();

/// The calls that deep storage and input files need of S3. Each is tried a few times if the failure may pass.
/// Paths are relative to the prefix. Thread-safe.
class s3_client {
public:
  /// `location` is `bucket` or `bucket/prefix`.
  s3_client(std::string_view location, s3_options options);
  ~s3_client();

  void upload(const file& source, const std::string& path);
  /// Appends to an empty file.
  void download(const std::string& path, file& target);
  struct object_part {
    std::string bytes;
    uint64_t total_bytes = 0; ///< Of the object.
    std::string version;
  };
  /// `count` must not be 0.
  object_part read(const std::string& path, uint64_t first_byte, size_t count);
  void erase(const std::string& path);
  file_sizes list(const std::string& path_prefix);

private:
  struct request;
  struct answer;
  class session;

  std::string url_of(const std::string& path) const;
  answer perform(const request& wanted);

  s3_options options_;
  std::string bucket_;
  std::string prefix_; ///< Empty, or ending with a slash.
  std::mutex mutex_;
  std::vector<std::unique_ptr<session>> idle_sessions_; ///< They keep their connections open.
};

} // namespace volley
