#include "runtime/base/error.hpp"
#include "runtime/frames/frame_check.hpp"
#include "runtime/frames/packed_column.hpp"
#include "runtime/storage/segment.hpp"
#include "runtime/storage/segment_writer.hpp"
#include "tests/fuzz/samples.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch_folder.hpp"

#include <filesystem>

namespace volley::fuzzing {
namespace {

constexpr uint64_t message_seed_count = 60;

/// A column of one repeated number can claim billions of rows in no bytes.
bool is_small(const packed_column& packed) {
  return packed.rows <= batch_rows && std::ranges::all_of(packed.children, is_small);
}

void read_packed(const packed_column& packed) {
  if (!is_small(packed))
    return;
  read_every_value(packed.unpack());
  read_every_value(packed.gather(consecutive_rows(packed.rows / 2, packed.rows / 2).span()));
}

/// As a node does with what a peer sends.
void read_frame(std::string_view input) {
  const frame received = read_checked_frame(padded_copy(input));
  for (const packed_column& packed : received.columns())
    read_packed(packed);
}

seed_list frame_seeds() {
  seed_list seeds;
  for (uint64_t seed = 0; seed < message_seed_count; ++seed) {
    const batch rows = random_table(seed).rows;
    const std::vector<uint32_t> bucket_ends{0, static_cast<uint32_t>(rows.rows)};
    const shared_array<char> bytes = frame::of_columns(rows.rows, pack(rows), 0, bucket_ends).flatten();
    seeds.emplace_back(bytes.begin(), bytes.end());
  }
  return seeds;
}

void read_segment(std::string_view input) {
  const segment opened{as_file("input.segment", input)};
  for (const char* const name : {"c0", "c1", "c2"}) {
    if (const stored_column* const stored = opened.find_column(name)) {
      read_every_value(stored->data.read(0, opened.rows()));
      read_every_value(stored->data.gather(consecutive_rows(0, opened.rows() / 2).span()));
    }
  }
}

seed_list segment_seeds() {
  seed_list seeds;
  for (uint64_t seed = 0; seed < message_seed_count; ++seed) {
    const sample_table table = random_table(seed);
    const std::filesystem::path path = unused_path("seed.segment");
    write_segment(path.parent_path(), path.filename(), {}, table.fields, table.rows);
    seeds.push_back(read_whole_file(path));
  }
  return seeds;
}

} // namespace

std::vector<target> message_targets() {
  return {{"frame", read_frame, frame_seeds}, {"segment", read_segment, segment_seeds}};
}

} // namespace volley::fuzzing
