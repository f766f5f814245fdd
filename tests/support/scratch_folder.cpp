#include "tests/support/scratch_folder.hpp"

#include "runtime/base/error.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace volley {

scratch_folder::scratch_folder()
    : path_{std::filesystem::canonical(std::filesystem::temp_directory_path()) / "volley-test-XXXXXX"} {
  if (mkdtemp(path_.data()) == nullptr)
    throw_system_error("create", path_);
}

scratch_folder::~scratch_folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string scratch_folder::write(std::string_view name, std::string_view content) const {
  const std::filesystem::path path = path_of(name);
  std::filesystem::create_directories(path.parent_path());
  if (!(std::ofstream{path, std::ios::binary} << content << std::flush))
    throw_system_error("write", path.string());
  return path;
}

std::string read_whole_file(const std::string& path) {
  std::ifstream input{path, std::ios::binary};
  if (!input)
    throw_system_error("open", path);
  return {std::istreambuf_iterator<char>{input}, {}};
}

} // namespace volley
