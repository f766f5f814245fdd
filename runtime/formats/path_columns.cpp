#include "runtime/formats/path_columns.hpp"

#include "runtime/text/numbers.hpp"

#include <algorithm>

namespace volley {
namespace {

constexpr std::string_view folder_prefix = "dir";

} // namespace

void add_path_columns(inferred_table& table, listed_source& source) {
  const auto offer = [&](const std::string& name, std::vector<field>& offered) {
    if (std::ranges::find(table.columns, name, &field::name) != table.columns.end())
      return;
    offered.push_back({name, type_kind::text});
    source.path_columns.push_back(name);
  };
  size_t depth = 0;
  for (const input_file& file : source.files)
    depth = std::max(depth, file.folders.size());
  for (size_t level = 0; level < depth; ++level)
    offer(fmt::format("{}{}", folder_prefix, level), table.folder_columns);
  for (const char* const name : {"filename", "suffix", "filepath", "fqn"})
    offer(name, table.file_columns);
}

bool is_system_field(std::string_view name) {
  return name == "__file_path" || name == "__file_uri";
}

value path_column_value(std::string_view name, const input_file& file) {
  if (name.starts_with(folder_prefix)) {
    const auto level = static_cast<size_t>(parse_integer(name.substr(folder_prefix.size())).value());
    return level < file.folders.size() ? value{file.folders[level]} : value{};
  }
  const size_t last_slash = file.path.rfind('/');
  std::string filename = file.path.substr(last_slash + 1);
  if (name == "filename")
    return filename;
  if (name == "suffix")
    return filename.find('.') == std::string::npos ? "" : filename.substr(filename.rfind('.') + 1);
  if (name == "filepath")
    return file.path.substr(0, std::max<size_t>(last_slash, 1));
  return name == "__file_uri" && !file.is_remote() ? "file:" + file.path : file.path;
}

} // namespace volley
