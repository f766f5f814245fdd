#include "runtime/catalog/data_folder.hpp"

#include "runtime/base/error.hpp"

#include <filesystem>

namespace volley {

data_folder::data_folder(const std::string& path) {
  if (path.empty())
    throw query_error{error_category::invalid_input, "The data folder's name is empty."};
  path_ = make_folder(path);
  make_folder(spill());
  make_folder(leases());
}

std::string make_folder(const std::string& path) {
  std::error_code failure;
  std::filesystem::create_directories(path, failure);
  if (failure)
    throw query_error{error_category::runtime_failure, "Cannot create [{}]: {}.", path, failure.message()};
  return std::filesystem::canonical(path);
}

} // namespace volley
