#include "runtime/formats/file_listing.hpp"

#include "runtime/formats/http_files.hpp"
#include "runtime/formats/path_columns.hpp"
#include "runtime/formats/path_patterns.hpp"
#include "runtime/formats/s3_files.hpp"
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

class file_lister {
public:
  explicit file_lister(const file_access& access) : access_{access} {
    for (const std::string& root : access.read_roots)
      if (!is_url(root))
        roots_.push_back(fs::weakly_canonical(fs::absolute(root)) / "");
    if (!access.data_folder.empty())
      data_folder_ = fs::weakly_canonical(fs::absolute(access.data_folder)) / "";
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
    std::set<std::string> found;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator{existing_folder(folder)})
      if (entry.is_regular_file() && matches(filter, entry.path()) && !is_private(entry.path()))
        found.insert(entry.path());
    if (found.empty())
      throw query_error{error_category::invalid_input, "No file in [{}] matches [{}].", folder, filter};
    for (const std::string& path : found)
      add_file(path);
  }

  void add_remote(const std::string& url, s3_naming naming) {
    for (input_file& found :
         is_http_url(url) ? std::vector{list_http_file(url, access_)} : list_s3_files(url, naming, access_))
      if (listed_.insert(found.path + found.url).second)
        files_.push_back(std::move(found));
  }

  void add_path(const std::string& path) {
    if (is_url(path)) {
      add_remote(path, s3_naming::path);
      return;
    }
    const fs::path resolved = allowed(path);
    if (!fs::is_directory(resolved) &&
        (fs::exists(resolved) || path.find_first_of(wildcards) == std::string::npos)) {
      add_file(path);
      return;
    }
    fs::path base = resolved;
    std::vector<std::string> steps;
    for (; !fs::exists(base); base = base.parent_path())
      if (base.has_filename())
        steps.insert(steps.begin(), base.filename());
    std::set<std::string> found;
    walked_.clear();
    find_matches(base, steps, found);
    if (found.empty())
      throw query_error{error_category::invalid_input, "No file {} [{}].",
                        steps.empty() ? "lies in" : "matches", path};
    for (const std::string& match : found)
      add_file(match, base);
  }

  fs::path existing_folder(const std::string& folder) const {
    fs::path resolved = allowed(folder);
    if (std::error_code unknown; !fs::is_directory(resolved, unknown))
      throw query_error{error_category::invalid_input, "Folder [{}] does not exist.", folder};
    return resolved;
  }

  std::vector<input_file> finish() {
    if (files_.empty())
      throw query_error{error_category::invalid_input, "The input names no files."}.hint(
          "Give [files], or [baseDir] and [filter], or [uris].");
    return std::move(files_);
  }

private:
  /// A folder that matches is read whole. No folder is listed before it is known to be allowed.
  void find_matches(const fs::path& start, std::span<const std::string> steps, std::set<std::string>& found) {
    if (is_private(start))
      return;
    if (!fs::is_directory(start)) {
      if (steps.empty() && fs::is_regular_file(start))
        found.insert(start);
      return;
    }
    // With several `**`, or links, many ways lead to one folder.
    if (!walked_.emplace(allowed(start), steps.size()).second)
      return;
    const bool goes_to_any_depth = steps.empty() || steps.front() == any_depth_step;
    if (goes_to_any_depth && !steps.empty())
      find_matches(start, steps.subspan(1), found);
    for (const fs::directory_entry& entry : fs::directory_iterator{start}) {
      if (!matches_step(goes_to_any_depth ? "*" : steps.front(), entry.path().filename()))
        continue;
      if (!goes_to_any_depth)
        find_matches(entry.path(), steps.subspan(1), found);
      else if (!entry.is_symlink() || !entry.is_directory()) // Links could lead in a circle.
        find_matches(entry.path(), steps, found);
    }
  }

  bool is_in_data_folder(const fs::path& resolved) const {
    return !data_folder_.empty() && (resolved / "").native().starts_with(data_folder_);
  }

  bool is_under_a_root(const fs::path& resolved) const {
    const std::string as_folder = resolved / "";
    return std::ranges::any_of(roots_, [&](const std::string& root) {
      return as_folder.starts_with(root) && is_in_data_folder(root) == is_in_data_folder(resolved);
    });
  }

  /// What a search through a folder passes by.
  bool is_private(const fs::path& found) const { return is_in_data_folder(found) && !is_under_a_root(found); }

  /// Only its sender knows the random name of an upload's folder, as long as nobody can list them.
  bool is_upload(const fs::path& resolved) const {
    std::error_code unknown;
    return !data_folder_.empty() && resolved.parent_path().parent_path() == data_folder_ + "uploads" &&
           fs::is_regular_file(resolved, unknown);
  }

  /// The refusal is the same whether or not the path exists. A server takes a relative path from its own
  /// folder if that is under a root, and otherwise from its first root.
  fs::path allowed(const std::string& path) const {
    if (std::string resolved = with_links_resolved(path);
        access_.unrestricted || is_under_a_root(resolved) || is_upload(resolved))
      return resolved.empty() ? path : resolved;
    if (!roots_.empty())
      if (std::string resolved = with_links_resolved(fs::path{roots_.front()} / path);
          is_under_a_root(resolved))
        return resolved;
    throw query_error{error_category::forbidden, "Path [{}] is outside the folders that may be read.", path}
        .hint("Start the server with --read-root and a folder that holds it.");
  }

  const file_access& access_;
  std::vector<std::string> roots_; ///< Each ends in a slash.
  std::string data_folder_;        ///< So does this, unless it is empty.
  std::set<std::string> listed_;
  std::set<std::pair<std::string, size_t>> walked_; ///< Folders, each with the count of steps left there.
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

void add_local_source(file_lister& lister, const json& source) {
  if (const json* const folder = source.find("baseDir"))
    lister.add_folder(folder->text(), source.at("filter").text());
  for (const std::string& path : source.texts_of("files")) {
    if (is_url(path))
      lister.add_remote(path, s3_naming::object);
    else
      lister.add_file(path);
  }
}

void add_remote_source(file_lister& lister, const json& source) {
  for (const char* const name : {"httpAuthenticationUsername", "httpAuthenticationPassword", "requestHeaders",
                                 "properties", "endpointConfig", "proxyConfig"})
    if (source.find(name) != nullptr)
      throw query_error{error_category::unsupported, "An input source cannot have [{}].", name}.hint(
          "Use a signed URL, or for S3 the AWS_ variables of the server.");
  for (const std::string& url : source.texts_of("uris")) {
    if (!is_url(url))
      throw query_error{error_category::invalid_input, "[{}] is not an HTTP or S3 URL.", without_query(url)};
    lister.add_remote(url, s3_naming::object);
  }
  for (const std::string& prefix : source.texts_of("prefixes"))
    lister.add_remote(prefix, s3_naming::prefix);
  if (const json* const objects = source.find("objects"))
    for (const json& object : objects->elements())
      lister.add_remote(fmt::format("s3://{}/{}", object.at("bucket").text(), object.at("path").text()),
                        s3_naming::object);
}

/// As in Druid, the pattern is for the whole key, and `**` also crosses folders within a step: `**.json`.
void keep_matching_objects(std::vector<input_file>& files, const std::string& glob) {
  const int flags = glob.find(any_depth_step) == std::string::npos ? FNM_PATHNAME : 0;
  const std::vector<std::string> patterns = expand_braces(glob);
  std::erase_if(files, [&](const input_file& file) {
    const size_t key_start = file.path.find('/', std::string_view{"s3://"}.size()) + 1;
    return std::ranges::none_of(patterns, [&](const std::string& pattern) {
      return ::fnmatch(pattern.c_str(), file.path.c_str() + key_start, flags) == 0;
    });
  });
  if (files.empty())
    throw query_error{error_category::invalid_input, "No object matches [{}].", glob};
}

} // namespace

bool is_url(std::string_view path) {
  return is_http_url(path) || is_s3_url(path);
}

std::string_view without_query(std::string_view url) {
  return url.substr(0, url.find_first_of("?#"));
}

bool lies_under(std::string_view url, std::string_view root) {
  return url.starts_with(root) &&
         (root.ends_with('/') || url.size() == root.size() || url[root.size()] == '/');
}

query_error unlisted_url(std::string_view url) {
  return query_error{error_category::forbidden, "URL [{}] is not among those that may be read.", url}.hint(
      "Start the server with --read-root and the start of that URL.");
}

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
  if (type != "local" && type != "http" && type != "s3")
    throw query_error{error_category::invalid_input, "Input source type [{}] is not supported.", type}.hint(
        "Use inline, local, http or s3.");
  listed_source listed{.path_columns = source.texts_of("systemFields")};
  for (const std::string& name : listed.path_columns)
    if (!is_system_field(name))
      throw query_error{error_category::invalid_input, "System field [{}] is unknown.", name}.hint(
          "Use __file_path or __file_uri.");
  listed.files = list_with(access, [&](file_lister& lister) {
    (type == "local" ? add_local_source : add_remote_source)(lister, source);
  });
  if (const json* const glob = source.find("objectGlob"); glob != nullptr && type == "s3")
    keep_matching_objects(listed.files, glob->text());
  return listed;
}

std::string readable_folder(const std::string& path, const file_access& access) {
  return file_lister{access}.existing_folder(path);
}

std::vector<input_file> list_paths(std::span<const std::string> paths, const file_access& access) {
  return list_with(access, [&](file_lister& lister) {
    for (const std::string& path : paths)
      lister.add_path(path);
  });
}

} // namespace volley
