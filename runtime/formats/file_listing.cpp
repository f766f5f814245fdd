#include "runtime/formats/file_listing.hpp"

#include "runtime/formats/path_columns.hpp"
#include "runtime/json/json.hpp"
#include "runtime/json/json_text.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <set>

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

bool has_wildcards(const fs::path& pattern) {
  return pattern.native().find_first_of("*?[{") != std::string::npos;
}

/// Turns `{one,other}` into the `@(one|other)` of `fnmatch`.
std::string as_extended_pattern(std::string_view pattern) {
  std::string extended;
  size_t depth = 0;
  for (const char character : pattern) {
    if (character == '{') {
      ++depth;
      extended += "@(";
    } else if (depth > 0 && (character == '}' || character == ',')) {
      depth -= character == '}' ? 1 : 0;
      extended += character == '}' ? ')' : '|';
    } else {
      extended += std::string_view{"()|"}.find(character) == std::string_view::npos ? "" : "\\";
      extended += character;
    }
  }
  return extended;
}

class file_lister {
public:
  explicit file_lister(const file_access& access) : unrestricted_{access.unrestricted} {
    for (const std::string& root : access.read_roots)
      roots_.push_back(fs::weakly_canonical(fs::absolute(root)) / "");
  }

  /// `base` is the folder that the query named, if it named one.
  void add_file(const std::string& path, const fs::path& base = {}) {
    const fs::path resolved = allowed(path);
    if (!fs::exists(resolved))
      throw query_error{error_category::invalid_input, "File [{}] does not exist.", path};
    if (!fs::is_regular_file(resolved))
      throw query_error{error_category::invalid_input, "[{}] is not a regular file.", path};
    if (!is_valid_utf8(resolved.native()) || !is_valid_utf8(path))
      throw query_error{error_category::invalid_input, "The name of file [{}] is not UTF-8.",
                        as_valid_utf8(path)};
    if (!listed_.insert(resolved).second)
      return;
    files_.push_back({.path = resolved, .size_bytes = fs::file_size(resolved)});
    if (!base.empty())
      for (const fs::path& folder : fs::path{path}.lexically_relative(base).parent_path())
        files_.back().folders.push_back(folder);
  }

  void add_folder(const std::string& folder, const std::string& filter) {
    const fs::path resolved = allowed(folder);
    if (!fs::is_directory(resolved))
      throw query_error{error_category::invalid_input, "Folder [{}] does not exist.", folder};
    std::set<std::string> found;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator{resolved})
      if (entry.is_regular_file() && matches(filter, entry.path()))
        found.insert(entry.path());
    if (found.empty())
      throw query_error{error_category::invalid_input, "No file in [{}] matches [{}].", folder, filter};
    for (const std::string& path : found)
      add_file(path);
  }

  void add_path(const std::string& path) {
    const fs::path resolved = allowed(path);
    if (!fs::is_directory(resolved) && (fs::exists(resolved) || !has_wildcards(path))) {
      add_file(path);
      return;
    }
    fs::path base = resolved;
    std::vector<std::string> steps;
    for (; !fs::exists(base); base = base.parent_path())
      if (base.has_filename())
        steps.insert(steps.begin(), base.filename());
    std::set<std::string> found;
    find_matches(base, steps, found);
    if (found.empty())
      throw query_error{error_category::invalid_input, "No file {} [{}].",
                        steps.empty() ? "lies in" : "matches", path};
    for (const std::string& match : found)
      add_file(match, base);
  }

  std::vector<input_file> finish() {
    if (files_.empty())
      throw query_error{error_category::invalid_input, "The input names no files."}.hint(
          "Give [files], or [baseDir] and [filter].");
    return std::move(files_);
  }

private:
  /// A folder that matches is read whole. No folder is listed before it is known to be allowed.
  void find_matches(const fs::path& start, std::span<const std::string> steps,
                    std::set<std::string>& found) const {
    if (!fs::is_directory(start)) {
      if (steps.empty() && fs::is_regular_file(start))
        found.insert(start);
      return;
    }
    allowed(start);
    const bool goes_to_any_depth = steps.empty() || steps.front() == "**";
    if (goes_to_any_depth && !steps.empty())
      find_matches(start, steps.subspan(1), found);
    const std::string pattern = goes_to_any_depth ? "*" : as_extended_pattern(steps.front());
    for (const fs::directory_entry& entry : fs::directory_iterator{start}) {
      if ((is_hidden(entry.path()) && !is_hidden(pattern)) ||
          ::fnmatch(pattern.c_str(), entry.path().filename().c_str(), FNM_EXTMATCH) != 0)
        continue;
      if (!goes_to_any_depth)
        find_matches(entry.path(), steps.subspan(1), found);
      else if (!entry.is_symlink() || !entry.is_directory()) // Links could lead in a circle.
        find_matches(entry.path(), steps, found);
    }
  }

  bool is_under_a_root(const fs::path& resolved) const {
    const std::string as_folder = resolved / "";
    return std::ranges::any_of(roots_, [&](const std::string& root) { return as_folder.starts_with(root); });
  }

  /// The refusal is the same whether or not the path exists. A server takes a relative path from its own
  /// folder if that is under a root, and otherwise from its first root.
  fs::path allowed(const std::string& path) const {
    if (std::string resolved = with_links_resolved(path); unrestricted_ || is_under_a_root(resolved))
      return resolved.empty() ? path : resolved;
    if (!roots_.empty())
      if (std::string resolved = with_links_resolved(fs::path{roots_.front()} / path);
          is_under_a_root(resolved))
        return resolved;
    throw query_error{error_category::forbidden, "Path [{}] is outside the folders that may be read.", path}
        .hint("Start the server with --read-root and a folder that holds it.");
  }

  bool unrestricted_;
  std::vector<std::string> roots_; ///< Each ends in a slash.
  std::set<std::string> listed_;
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

std::string with_links_resolved(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos)
    throw query_error{error_category::invalid_input, "{} is not a path.", json_quoted(path)};
  // What follows a missing folder is only tidied, which can uncover a link: so resolve twice.
  std::error_code failure;
  const fs::path tidied = fs::weakly_canonical(fs::absolute(path, failure), failure);
  return failure ? fs::path{} : fs::weakly_canonical(tidied, failure);
}

listed_source list_source(std::string_view input_source, const file_access& access) {
  const json source = json::parse(input_source, "The input source");
  const std::string type = source.text_or("type", "");
  if (type == "inline")
    return listed_source::parse(input_source);
  if (type != "local")
    throw query_error{error_category::invalid_input, "Input source type [{}] is not supported.", type}.hint(
        "Use inline or local.");
  listed_source listed{.path_columns = source.texts_of("systemFields")};
  for (const std::string& name : listed.path_columns)
    if (!is_system_field(name))
      throw query_error{error_category::invalid_input, "System field [{}] is unknown.", name}.hint(
          "Use __file_path or __file_uri.");
  listed.files = list_with(access, [&](file_lister& lister) {
    if (const json* const folder = source.find("baseDir"))
      lister.add_folder(folder->text(), source.at("filter").text());
    for (const std::string& path : source.texts_of("files"))
      lister.add_file(path);
  });
  return listed;
}

std::vector<input_file> list_paths(std::span<const std::string> paths, const file_access& access) {
  return list_with(access, [&](file_lister& lister) {
    for (const std::string& path : paths)
      lister.add_path(path);
  });
}

} // namespace volley
