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

/// The absolute path, which need not exist. Empty if the links cannot be followed.
std::string with_links_resolved(const std::string& path);

} // namespace volley
