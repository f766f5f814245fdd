#include "runtime/base/file.hpp"
#include "runtime/formats/external_input.hpp"
#include "runtime/formats/parquet/writer.hpp"
#include "tests/fuzz/samples.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch_folder.hpp"

namespace volley::fuzzing {
namespace {

/// A few bytes of Parquet can stand for billions of equal rows.
constexpr size_t most_batches = 8;
/// So small that rows and quotes straddle the blocks.
constexpr size_t block_bytes = 256;

/// As `SELECT * FROM 'path'` does.
void read_as_table(std::string_view name, std::string_view content) {
  const std::vector paths{as_file(name, content)};
  const inferred_table table = infer_table(paths, {.unrestricted = true}, "|");
  const auto scan = open_scan(table.input, table.columns, {.block_bytes = block_bytes});
  const auto reader = scan->make_reader();
  for (size_t count = 0; count < most_batches; ++count) {
    const std::optional<batch> rows = reader->next();
    if (!rows)
      return;
    for (const column& values : rows->columns)
      read_every_value(values);
  }
}

seed_list parquet_seeds() {
  seed_list seeds = test_files_ending(".parquet");
  for (uint64_t seed = 0; seed < 30; ++seed) {
    const sample_table table = random_table(seed);
    const std::string path = unused_path("seed.parquet");
    const auto writer = parquet::make_writer(file::create(path), table.fields);
    writer->append(table.rows);
    writer->finish();
    seeds.push_back(read_whole_file(path));
  }
  return seeds;
}

} // namespace

std::vector<target> file_targets() {
  return {{"csv", [](std::string_view input) { read_as_table("input.csv", input); },
           [] { return test_files_ending(".csv"); }},
          {"json", [](std::string_view input) { read_as_table("input.json", input); },
           [] { return test_files_ending(".json"); }},
          {"parquet", [](std::string_view input) { read_as_table("input.parquet", input); }, parquet_seeds}};
}

} // namespace volley::fuzzing
