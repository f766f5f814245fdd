#pragma once

#include "runtime/formats/external_input.hpp"
#include "runtime/formats/input_description.hpp"

/// Finds the files that a query names. Each is listed once, under its path with all links resolved, and that
/// path must lie under a read root. Finding none is an error.
namespace volley {

/// The files of Druid's `inputSource`.
listed_source list_source(std::string_view input_source, const file_access& access);

/// Each path is a file, a folder or a pattern with `*`, `?`, `[a-z]`, `{one,other}` and `**`.
std::vector<input_file> list_paths(std::span<const std::string> paths, const file_access& access);

/// Whether a path, or a read root, names files in S3 or on a web server.
bool is_url(std::string_view path);
/// A URL's query may hold a signature, so messages leave it out.
std::string_view without_query(std::string_view url);
/// A root ends at a slash: `s3://b/data` does not hold `s3://b/data-private`.
bool lies_under(std::string_view url, std::string_view root);
query_error unlisted_url(std::string_view url);

/// The folder that `path` names, with its links resolved. Throws unless it exists and may be read.
std::string readable_folder(const std::string& path, const file_access& access);

/// The absolute path, which need not exist. Empty if the links cannot be followed.
std::string with_links_resolved(const std::string& path);

} // namespace volley
