#include "runtime/formats/file_listing.hpp"

#include "runtime/json/json.hpp"
#include "runtime/json/json_text.hpp"

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <unordered_set>

namespace volley {
namespace {

namespace fs = std::filesystem;

bool matches(const std::string& filter, const fs::path& found) {
  if (filter.find('/') == std::string::npos)
    return ::fnmatch(filter.c_str(), found.filename().c_str(), 0) == 0;
  return ::fnmatch(("*/" + filter).c_str(), found.c_str(), 0) == 0;
}

/// Such as `.DS_Store` and `_SUCCESS`, which tools leave beside data.
bool is_hidden(const fs::path& found) {
  const std::string name = found.filename();
  return name.starts_with('.') || name.starts_with('_');
}

class file_lister {
public:
  explicit file_lister(const file_access& access) : unrestricted_{access.unrestricted} {
    for (const std::string& root : access.read_roots)
      roots_.push_back(fs::weakly_canonical(fs::absolute(root)) / "");
  }

  void add_file(const std::string& path) {
    const fs::path resolved = allowed(path);
    if (!fs::exists(resolved))
      throw query_error{error_category::invalid_input, "File [{}] does not exist.", path};
    if (!fs::is_regular_file(resolved))
      throw query_error{error_category::invalid_input, "[{}] is not a regular file.", path};
    if (!is_valid_utf8(resolved.native()))
      throw query_error{error_category::invalid_input, "The name of file [{}] is not UTF-8.", path};
    if (listed_.insert(resolved).second)
      files_.push_back({.path = resolved, .size_bytes = fs::file_size(resolved)});
  }

  void add_folder(const std::string& folder, const std::string& filter, bool skips_hidden) {
    const fs::path resolved = allowed(folder);
    if (!fs::is_directory(resolved))
      throw query_error{error_category::invalid_input, "Folder [{}] does not exist.", folder};
    std::vector<std::string> found;
    for (fs::recursive_directory_iterator entry{resolved}; entry != decltype(entry){}; ++entry) {
      if (skips_hidden && is_hidden(entry->path()))
        entry.disable_recursion_pending();
      else if (entry->is_regular_file() && matches(filter, entry->path()))
        found.push_back(entry->path());
    }
    if (found.empty())
      throw query_error{error_category::invalid_input, "No file in [{}] matches [{}].", folder, filter};
    std::ranges::sort(found);
    for (const std::string& path : found)
      add_file(path);
  }

  void add_path(const std::string& path) {
    const fs::path resolved = allowed(path);
    const size_t any_depth = path.find("**/");
    if (fs::is_directory(resolved))
      add_folder(path, "*", true);
    else if (fs::exists(resolved) || path.find_first_of("*?[") == std::string::npos)
      add_file(path);
    else if (any_depth != std::string::npos)
      add_folder(any_depth == 0 ? "." : path.substr(0, any_depth), path.substr(any_depth + 3), true);
    else
      add_matches(path, resolved);
  }

  std::vector<input_file> finish() {
    if (files_.empty())
      throw query_error{error_category::invalid_input, "The input names no files."}.hint(
          "Give [files], or [baseDir] and [filter].");
    return std::move(files_);
  }

private:
  void add_matches(const std::string& pattern, const fs::path& resolved) {
    glob_t found{};
    const int status = ::glob(resolved.c_str(), GLOB_MARK, nullptr, &found);
    const std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    ::globfree(&found);
    if (status != 0)
      throw query_error{error_category::invalid_input, "No file matches [{}].", pattern};
    for (const std::string& path : paths) {
      if (path.ends_with('/'))
        add_folder(path, "*", true);
      else
        add_file(path);
    }
  }

  bool is_under_a_root(const fs::path& resolved) const {
    const std::string as_folder = resolved / "";
    return std::ranges::any_of(roots_, [&](const std::string& root) { return as_folder.starts_with(root); });
  }

  /// The refusal is the same whether or not the path exists. A server takes a relative path from its own
  /// folder if that is under a root, and otherwise from its first root.
  fs::path allowed(const std::string& path) const {
    if (path.empty() || path.find('\0') != std::string::npos)
      throw query_error{error_category::invalid_input, "{} is not a path.", json_quoted(path)};
    if (unrestricted_)
      return fs::weakly_canonical(fs::absolute(path));
    std::vector<fs::path> candidates{fs::absolute(path)};
    if (!roots_.empty())
      candidates.push_back(fs::path{roots_.front()} / path);
    for (const fs::path& candidate : candidates) {
      // What follows a missing folder is only tidied, which can uncover a link: so resolve twice.
      std::error_code failure;
      fs::path resolved = fs::weakly_canonical(fs::weakly_canonical(candidate, failure), failure);
      if (!failure && is_under_a_root(resolved))
        return resolved;
    }
    throw query_error{error_category::forbidden, "Path [{}] is outside the folders that may be read.", path}
        .hint("Start the server with --read-root and a folder that holds it.");
  }

  bool unrestricted_;
  std::vector<std::string> roots_; ///< Each ends in a slash.
  std::unordered_set<std::string> listed_;
  std::vector<input_file> files_;
};

template <class Adder>
std::vector<input_file> list_with(const file_access& access, Adder add) {
  try {
    file_lister lister{access};
    add(lister);
    return lister.finish();
  } catch (const fs::filesystem_error& error) {
    throw query_error{error_category::invalid_input, "Cannot list [{}]: {}.", error.path1().native(),
                      error.code().message()};
  }
}

} // namespace

std::vector<input_file> list_source(std::string_view input_source, const file_access& access) {
  const json source = json::parse(input_source, "The input source");
  const std::string type = source.text_or("type", "");
  if (type == "inline")
    return files_of_source(input_source);
  if (type != "local")
    throw query_error{error_category::invalid_input, "Input source type [{}] is not supported.", type}.hint(
        "Use inline or local.");
  return list_with(access, [&](file_lister& lister) {
    if (const json* const folder = source.find("baseDir"))
      lister.add_folder(folder->text(), source.at("filter").text(), false);
    for (const std::string& path : source.texts_of("files"))
      lister.add_file(path);
  });
}

std::vector<input_file> list_paths(std::span<const std::string> paths, const file_access& access) {
  return list_with(access, [&](file_lister& lister) {
    for (const std::string& path : paths)
      lister.add_path(path);
  });
}

} // namespace volley
