#pragma once

#include <string>
#include <string_view>

namespace volley {

/// A new, empty folder, erased with all that it holds when this object goes.
class scratch_folder {
public:
  scratch_folder();
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder();

  const std::string& path() const { return path_; }
  std::string path_of(std::string_view name) const { return path_ + "/" + std::string{name}; }

  /// Writes a file, and returns its path.
  std::string write(std::string_view name, std::string_view content) const;

private:
  std::string path_;
};

std::string read_whole_file(const std::string& path);

} // namespace volley
