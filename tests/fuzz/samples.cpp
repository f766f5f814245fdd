#include "tests/fuzz/samples.hpp"

#include "tests/support/random_columns.hpp"
#include "tests/support/scratch_folder.hpp"

#include <filesystem>

namespace volley::fuzzing {
namespace {

const scratch_folder& own_folder() {
  static const scratch_folder folder;
  return folder;
}

} // namespace

sample_table random_table(uint64_t seed) {
  random_columns random{seed};
  sample_table made{.rows = {.rows = 1 + random.below(40)}};
  for (size_t count = 1 + random.below(3); made.fields.size() < count;) {
    const data_type type = random.any_type();
    made.fields.push_back({"c" + std::to_string(made.fields.size()), type});
    made.rows.columns.push_back(random.column_of(type, random.values(type, made.rows.rows)));
  }
  return made;
}

void read_every_value(const column& values) {
  for (size_t row = 0; row < values.size(); ++row)
    values.value_at(row);
}

std::string as_file(std::string_view name, std::string_view content) {
  unused_path(name);
  return own_folder().write(name, content);
}

std::string unused_path(std::string_view name) {
  std::string path = own_folder().path_of(name);
  std::filesystem::remove(path);
  return path;
}

} // namespace volley::fuzzing
