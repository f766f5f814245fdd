#include "runtime/base/error.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch_folder.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <span>

namespace volley::fuzzing {
namespace {

void (*consume_input)(std::string_view) = nullptr;

std::vector<target> all_targets() {
  std::vector<target> targets;
  for (const auto& family : {statement_targets(), file_targets(), message_targets()})
    targets.insert(targets.end(), family.begin(), family.end());
  return targets;
}

/// libFuzzer leaves alone the arguments that start with two dashes.
std::string_view option_value(std::span<char*> arguments, std::string_view prefix) {
  for (const std::string_view argument : arguments)
    if (argument.starts_with(prefix))
      return argument.substr(prefix.size());
  return {};
}

void write_seeds(const target& chosen, std::string_view folder) {
  std::filesystem::create_directories(folder);
  size_t number = 0;
  for (const std::string& seed : chosen.seeds())
    std::ofstream{fmt::format("{}/seed-{}", folder, number++), std::ios::binary} << seed;
}

/// Without a known target it lists them all, and ends.
void start(std::span<char*> arguments) {
  const std::vector<target> targets = all_targets();
  const auto chosen = std::ranges::find(targets, option_value(arguments, "--target="), &target::name);
  if (chosen == targets.end()) {
    for (const target& known : targets)
      fmt::print("{}\n", known.name);
    std::exit(arguments.size() > 1 ? EXIT_FAILURE : EXIT_SUCCESS);
  }
  consume_input = chosen->consume;
  if (const std::string_view folder = option_value(arguments, "--seed-into="); !folder.empty())
    write_seeds(*chosen, folder);
}

} // namespace

seed_list test_files_ending(std::string_view suffix) {
  seed_list found;

  for (const auto& entry : std::filesystem::recursive_directory_iterator{"tests/sql"})
    if (entry.is_regular_file() && entry.path().native().ends_with(suffix))
      found.push_back(read_whole_file(entry.path()));
  return found;
}

} // namespace volley::fuzzing

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  volley::fuzzing::start({*arguments, static_cast<size_t>(*count)});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  try {
    volley::fuzzing::consume_input({reinterpret_cast<const char*>(bytes), size});
  } catch (const volley::query_error& error) {
    if (error.category() == volley::error_category::defensive)
      throw;
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
