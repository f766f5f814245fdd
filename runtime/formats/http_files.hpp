#pragma once

#include "runtime/formats/stored_file.hpp"

/// Input files on web servers. Redirects are followed once, while the file is listed, and each must stay
/// under a read root. Readers then ask for that last URL and take no other.
namespace volley {

struct file_access;

inline bool is_http_url(std::string_view path) {
  return path.starts_with("http://") || path.starts_with("https://");
}

/// Its size is 0 if the server does not tell it.
input_file list_http_file(const std::string& url, const file_access& access);

std::unique_ptr<stored_file> open_http_file(const input_file& source);

} // namespace volley
