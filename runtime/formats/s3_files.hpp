#pragma once

#include "runtime/formats/stored_file.hpp"

/// Input files in S3. The server and the keys are those of this process's `AWS_` variables.
namespace volley {

struct file_access;

inline bool is_s3_url(std::string_view path) {
  return path.starts_with("s3://");
}

enum class s3_naming : uint8_t {
  object, ///< Exactly this one.
  prefix, ///< All whose keys start so.
  path,   ///< An object, a folder or a pattern, as on a disk.
};

/// Refuses what does not lie under an `s3://` read root, before it asks the server.
std::vector<input_file> list_s3_files(const std::string& url, s3_naming naming, const file_access& access);

std::unique_ptr<stored_file> open_s3_file(const input_file& source);

} // namespace volley
