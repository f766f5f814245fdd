#include "runtime/catalog/data_folder.hpp"

#include "runtime/base/error.hpp"
#include "runtime/base/file.hpp"

#include <unistd.h>

#include <filesystem>
#include <vector>

namespace volley {

data_folder::data_folder(const std::string& path) {
  if (path.empty())
    throw query_error{error_category::invalid_input, "The data folder's name is empty."};
  path_ = make_lasting_folder(path);
  make_folder(spill());
  make_folder(leases());
}

std::string make_lasting_folder(const std::string& path) {
  std::vector<std::filesystem::path> gaining_a_name;
  std::error_code unknown;
  for (auto next = std::filesystem::absolute(path); !std::filesystem::exists(next, unknown) && !unknown;)
    gaining_a_name.push_back(next = next.parent_path());
  std::string made = make_folder(path);
  for (const std::filesystem::path& parent : gaining_a_name)
    if (access(parent.c_str(), R_OK) == 0)
      file::open_for_reading(parent).sync();
  return made;
}

std::string make_folder(const std::string& path) {
  std::error_code failure;
  std::filesystem::create_directories(path, failure);
  if (failure)
    throw query_error{error_category::runtime_failure, "Cannot create [{}]: {}.", path, failure.message()};
  return std::filesystem::canonical(path);
}

} // namespace volley
