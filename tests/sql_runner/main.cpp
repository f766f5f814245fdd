#include "sql/parser/quoting.hpp"
#include "tests/sql_runner/record_check.hpp"
#include "tests/support/scratch_folder.hpp"

#include <algorithm>
#include <cstdio>
#include <filesystem>

namespace volley {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view usage =
    R"(Usage: sql_runner [--workers=N | --url=URL --export-root=DIR] [KEY=VALUE]... FILE_OR_FOLDER...
Runs SQL test files, each in a fresh data folder. KEY=VALUE goes into the context of every statement.
With --url they run on that server, which must have no tables; those that a file makes are dropped after it.
)";

struct run_options {
  uint32_t workers = 1;
  std::string url;
  std::string export_root; ///< Of the server at `url`.
  /// A query that hangs should fail its record, not the whole run.
  query_context context{{"timeout", "60000"}};
  std::vector<fs::path> files;
};

void add_files(const fs::path& path, std::vector<fs::path>& files) {
  if (!fs::is_directory(path)) {
    files.push_back(path);
    return;
  }
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator{path})
    if (entry.path().extension() == ".test")
      files.push_back(entry.path());
}

run_options parse_arguments(std::span<char*> arguments) {
  run_options options;
  for (const std::string argument : arguments) {
    const size_t equals = argument.find('=');
    if (argument.starts_with("--workers="))
      options.workers = std::stoul(argument.substr(equals + 1));
    else if (argument.starts_with("--url="))
      options.url = argument.substr(equals + 1);
    else if (argument.starts_with("--export-root="))
      options.export_root = argument.substr(equals + 1);
    else if (equals != std::string::npos && !fs::exists(argument))
      options.context[argument.substr(0, equals)] = argument.substr(equals + 1);
    else
      add_files(argument, options.files);
  }
  std::sort(options.files.begin(), options.files.end());
  return options;
}

std::string with_folder(std::string text, std::string_view placeholder, const std::string& folder) {
  for (size_t at = 0; (at = text.find(placeholder, at)) != std::string::npos; at += folder.size())
    text.replace(at, placeholder.size(), folder);
  return text;
}

struct tally {
  size_t passed = 0;
  size_t failed = 0;
};

std::string folder_of(const fs::path& path) {
  return fs::canonical(path).parent_path();
}

void check_file(const fs::path& path, client& database, const std::string& export_root,
                const run_options& options, tally& records) {
  const std::string content = with_folder(read_whole_file(path), "${DIR}", folder_of(path));
  for (const test_record& record : parse_test_file(with_folder(content, "${EXPORTS}", export_root))) {
    query_context context = options.context;
    if (!record.dialect.empty())
      context["sqlDialect"] = record.dialect;
    const std::optional<std::string> failure = check_record(record, database, context);
    ++(failure ? records.failed : records.passed);
    if (!failure)
      continue;
    fmt::print("{}:{}: FAILED\n{}\n{}\n", path.string(), record.line, record.sql, *failure);
    if (record.expected == test_record::expectation::success)
      return; // The records that follow build on this one.
  }
}

std::vector<std::string> tables_in(client& database) {
  return first_column_of(database,
                         "SELECT TABLE_NAME FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = 'druid'");
}

void run_on_server(const fs::path& path, const run_options& options, tally& records) {
  const auto database = make_remote_client(options.url);
  if (!tables_in(*database).empty())
    throw query_error{error_category::conflict, "The server has tables."};
  check_file(path, *database, options.export_root, options, records);
  body_collector ignored;
  for (const std::string& table : tables_in(*database))
    database->execute({.request = {.text = "DROP TABLE " + quoted_name(table)}}, ignored);
}

void run_file(const fs::path& path, const run_options& options, tally& records) {
  if (!options.url.empty())
    return run_on_server(path, options, records);
  const scratch_folder data;
  const scratch_folder exported;
  const auto database = make_embedded_client(
      {.data_folder = data.path(),
       .files = {.read_roots = {folder_of(path), exported.path()}, .export_root = exported.path()},
       .workers = options.workers});
  check_file(path, *database, exported.path(), options, records);
}

int run(const run_options& options) {
  if (options.files.empty()) {
    fmt::print(stderr, "{}", usage);
    return 2;
  }
  tally records;
  for (const fs::path& path : options.files) {
    try {
      run_file(path, options, records);
    } catch (const std::exception& error) {
      fmt::print("{}: FAILED: {}\n\n", path.string(), error.what());
      ++records.failed;
    }
    std::fflush(stdout);
  }
  fmt::print("{} files: {} records passed, {} failed\n", options.files.size(), records.passed,
             records.failed);
  return records.failed == 0 ? 0 : 1;
}

} // namespace
} // namespace volley

int main(int count, char** arguments) {
  return volley::run(volley::parse_arguments({arguments + 1, arguments + count}));
}
