#include "runtime/formats/s3_files.hpp"

#include "runtime/catalog/s3_client.hpp"
#include "runtime/catalog/s3_storage.hpp"
#include "runtime/formats/file_listing.hpp"
#include "runtime/formats/path_patterns.hpp"

#include <algorithm>

namespace volley {
namespace {

struct s3_address {
  std::string bucket;
  std::string key;

  explicit s3_address(std::string_view url) {
    url.remove_prefix(s3_scheme.size());
    bucket = url.substr(0, url.find('/'));
    key = url.substr(std::min(bucket.size() + 1, url.size()));
  }

  std::string url_of(std::string_view other_key) const {
    return fmt::format("{}{}/{}", s3_scheme, bucket, other_key);
  }
};

std::vector<std::string> steps_of(std::string_view path) {
  std::vector<std::string> steps;
  while (!path.empty()) {
    steps.emplace_back(path.substr(0, path.find('/')));
    path.remove_prefix(std::min(steps.back().size() + 1, path.size()));
  }
  return steps;
}

/// To S3 these are plain names, but HTTP would take them for steps to another folder.
bool has_relative_step(std::string_view url) {
  return std::ranges::any_of(steps_of(url),
                             [](const std::string& step) { return step == "." || step == ".."; });
}

bool is_allowed_in_s3(const std::string& url, const file_access& access) {
  const auto holds_url = [&](const std::string& root) { return is_s3_url(root) && lies_under(url, root); };
  return !has_relative_step(url) &&
         (access.unrestricted || std::ranges::any_of(access.read_roots, holds_url));
}

class s3_file final : public stored_file {
public:
  explicit s3_file(const input_file& source)
      : source_{source}, address_{source.path}, client_{address_.bucket, s3_options_from_environment()} {}

  size_t read_at(uint64_t offset, std::span<char> output) override {
    if (offset >= source_.size_bytes || output.empty())
      return 0;
    const size_t count = std::min<uint64_t>(output.size(), source_.size_bytes - offset);
    const s3_client::object_part part = client_.read(address_.key, offset, count);
    const std::scoped_lock lock{mutex_};
    version_ = version_.value_or(part.version);
    if (part.bytes.size() != count || part.total_bytes != source_.size_bytes || part.version != version_)
      throw unreadable_input(source_.path, "", "It changed while it was being read.");
    return part.bytes.copy(output.data(), count);
  }

private:
  const input_file& source_;
  s3_address address_;
  s3_client client_;
  std::mutex mutex_;
  std::optional<std::string> version_;
};

/// The objects that a folder or a pattern stands for.
std::vector<input_file> match_objects(const s3_address& named, const file_sizes& objects) {
  const size_t wildcard = named.key.find_first_of(wildcards);
  std::string base =
      wildcard == std::string::npos ? named.key : named.key.substr(0, named.key.rfind('/', wildcard) + 1);
  const std::vector<std::string> steps = steps_of(std::string_view{named.key}.substr(base.size()));
  base += base.empty() || base.ends_with('/') ? "" : "/";
  std::vector<input_file> files;
  for (const auto& [key, size_bytes] : objects) {
    if (!key.starts_with(base))
      continue;
    std::vector<std::string> names = steps_of(std::string_view{key}.substr(base.size()));
    if (!matches_steps(steps, names))
      continue;
    names.pop_back();
    files.push_back({.path = named.url_of(key), .size_bytes = size_bytes, .folders = std::move(names)});
  }
  return files;
}

} // namespace

std::vector<input_file> list_s3_files(const std::string& url, s3_naming naming, const file_access& access) {
  if (!is_s3_url(url) || s3_address{url}.bucket.empty())
    throw query_error{error_category::invalid_input, "[{}] is not of the form s3://bucket/key.", url};
  const s3_address named{url};
  const size_t wildcard = naming == s3_naming::path ? named.key.find_first_of(wildcards) : std::string::npos;
  const std::string prefix = named.key.substr(0, wildcard);
  const std::string base = wildcard == std::string::npos ? prefix : prefix.substr(0, prefix.rfind('/') + 1);
  if (has_relative_step(url) || !is_allowed_in_s3(named.url_of(base), access))
    throw unlisted_url(url);

  file_sizes objects = s3_client{named.bucket, s3_options_from_environment()}.list(prefix);
  // The prefix `data` also finds `data-private/`. A key that ends with a slash only marks a folder.
  std::erase_if(objects, [&](const auto& object) {
    return object.first.ends_with('/') || !is_allowed_in_s3(named.url_of(object.first), access);
  });
  std::vector<input_file> files;
  if (naming == s3_naming::prefix) {
    for (const auto& [key, size_bytes] : objects)
      files.push_back({.path = named.url_of(key), .size_bytes = size_bytes});
  } else if (const auto found = objects.find(named.key); found != objects.end()) {
    files.push_back({.path = url, .size_bytes = found->second});
  } else if (naming == s3_naming::path) {
    files = match_objects(named, objects);
  }
  if (files.empty())
    throw query_error{error_category::invalid_input, "No object matches [{}].", url};
  std::ranges::sort(files, {}, &input_file::path);
  return files;
}

std::unique_ptr<stored_file> open_s3_file(const input_file& source) {
  return std::make_unique<s3_file>(source);
}

} // namespace volley
