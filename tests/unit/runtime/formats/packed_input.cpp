#include "runtime/formats/parquet/compression.hpp"
#include "tests/unit/runtime/formats/reading.hpp"

#include <boost/test/unit_test.hpp>

#include <filesystem>

namespace volley {
namespace {

std::string little_endian(uint32_t number, size_t bytes) {
  return {reinterpret_cast<const char*>(&number), bytes};
}

/// With a file name, and its text in one stored block.
std::string gzip_member(std::string_view text) {
  using namespace std::string_literals;
  const auto size = static_cast<uint32_t>(text.size());
  return "\x1F\x8B\x08\x08\0\0\0\0\0\x03t.csv\0\x01"s + little_endian(size, 2) + little_endian(~size, 2) +
         std::string{text} + little_endian(parquet::checksum_of(text), 4) + little_endian(size, 4);
}

/// A zstd frame of so many runs of 128 KiB, each followed by `ending`.
std::string zstd_runs(size_t count, std::string_view ending) {
  using namespace std::string_literals;
  constexpr uint32_t run_block = (1U << 20U) | 2U;
  std::string frame = "\x28\xB5\x2F\xFD\0\x38"s;
  while (count-- > 0)
    frame += little_endian(run_block, 3) + "x" + little_endian(ending.size() << 3U, 3) + std::string{ending};
  return frame + little_endian(1, 3);
}

struct packed_files {
  external_input input_of(const std::string& content) const {
    const std::string source = R"({"type":"local","files":[")" + folder.write("t", content) + R"("]})";
    return resolve_input(source, R"({"type":"csv","columns":["n"]})", any_file);
  }

  std::string rows_in(const std::string& content,
                      const std::vector<field>& columns = {{"n", type_kind::bigint}}) const {
    std::string text;
    const std::string error = error_of([&] {
      for (const value::list& row : read_rows(input_of(content), columns))
        text += value{row}.to_string();
    });
    return error.empty() ? text : error;
  }

  scratch_folder folder;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(packed_input, packed_files)

BOOST_AUTO_TEST_CASE(gzip_may_have_several_members_and_padding) {
  BOOST_TEST(rows_in(gzip_member("1\n2") + gzip_member("") + gzip_member("2\n") + std::string(9, '\0')) ==
             "[1][22]");
  // The second header lies across the end of the first read, at each of its bytes in turn.
  for (size_t blanks = 65'480; blanks < 65'510; ++blanks)
    BOOST_TEST(rows_in(gzip_member(std::string(blanks, '\n')) + gzip_member("3\n")) == "[3]");
}

BOOST_AUTO_TEST_CASE(damaged_gzip_is_never_taken_for_whole) {
  const std::string sound = gzip_member("1\n2\n");
  for (size_t size = 2; size < sound.size(); ++size)
    BOOST_TEST(holds(rows_in(sound.substr(0, size)), "The compressed data is damaged or cut short"));
  std::string changed = sound;
  changed[sound.find("2\n")] = '3';
  BOOST_TEST(holds(rows_in(changed), "wrong checksum"));
  BOOST_TEST(holds(rows_in(sound + "4\n"), "The compressed data is damaged or cut short"));
}

BOOST_AUTO_TEST_CASE(a_damaged_stream_after_a_sound_one_is_not_taken_for_the_end) {
  using namespace std::string_literals;
  // Each holds the line `1`.
  const std::string bzip2 =
      "BZh91AY&SY\x32\x29\x21\xBD\0\0\0\xC8\0\0\x10\x20\0\x20\0\x21\0\x82\xB1\x77\x24\x53"
      "\x85\x09\x03\x22\x92\x1B\xD0"s;
  const std::string lz4 = "\x04\x22\x4D\x18\x60\x40\x82\x02\0\0\x80\x31\n\0\0\0\0"s;
  for (const std::string& stream : {bzip2, lz4}) {
    const std::string two = stream + stream;
    BOOST_TEST(rows_in(two) == "[1][1]");
    BOOST_TEST(holds(rows_in(two.substr(0, stream.size() + 3)), "damaged or cut short"));
    BOOST_TEST(holds(rows_in(std::string{two}.replace(stream.size(), 1, "?")), "damaged or cut short"));
  }
}

BOOST_AUTO_TEST_CASE(unpacking_and_rows_have_limits) {
  BOOST_TEST(rows_in(zstd_runs(2, "\n"), {}) == "[][]");
  BOOST_TEST(holds(rows_in(zstd_runs(10'000, "\n"), {}), "It unpacks to more than 2000 times its size"));
  BOOST_TEST(holds(rows_in(zstd_runs(10'000, "x"), {}), "line [1]: The row is longer than 64 MiB"));
}

BOOST_AUTO_TEST_CASE(a_link_that_replaces_a_listed_file_is_not_followed) {
  const external_input input = input_of("1\n");
  std::filesystem::remove(folder.path_of("t"));
  std::filesystem::create_symlink(folder.write("other", "2\n"), folder.path_of("t"));
  BOOST_TEST(holds(error_of([&] { read_rows(input, {}); }), "A link took its place"));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
