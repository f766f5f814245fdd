#include "runtime/formats/padded_text.hpp"
#include "runtime/formats/parquet/metadata.hpp"
#include "tests/unit/runtime/formats/reading.hpp"

#include <boost/test/unit_test.hpp>

#include <filesystem>
#include <fstream>

namespace volley::parquet {
namespace {

std::string trailer_for(uint32_t footer_bytes) {
  return std::string{reinterpret_cast<const char*>(&footer_bytes), sizeof footer_bytes}.append(file_mark);
}

/// A file of one column and one page, which holds the number 7 until a test changes its description.
struct one_page_file {
  one_page_file() {
    values.name = "n";
    values.__set_physical_type(number_of(physical_type::int64));
    header.__isset.data = true;
    header.data.value_count = 1;
    set_body({"\7\0\0\0\0\0\0\0", sizeof(int64_t)});
  }

  void set_body(std::string_view bytes) {
    body = bytes;
    header.compressed_bytes = header.uncompressed_bytes = static_cast<int32_t>(bytes.size());
  }

  thrift::FileMetadata footer() const {
    thrift::FileMetadata made;
    made.schema.resize(1 + groups_above);
    for (thrift::SchemaElement& group : made.schema)
      group.__set_child_count(1);
    made.schema.push_back(values);
    thrift::ChunkMetadata chunk;
    chunk.value_count = header.data.value_count;
    chunk.data_page_offset = file_mark.size();
    thrift::RowGroup& group = made.row_groups.emplace_back();
    group.row_count = chunk.value_count;
    group.chunks.emplace_back().__set_metadata(chunk);
    return made;
  }

  /// The first value, or else the error.
  std::string read() const {
    buffer<char> bytes{file_mark};
    append_message(bytes, header);
    bytes.append(body);
    const size_t pages_end = bytes.size();
    append_message(bytes, footer());
    bytes.append(trailer_for(bytes.size() - pages_end));
    std::string first;
    const std::string error = error_of([&] {
      const inferred_table table = infer_path(folder.write("t.parquet", text_of(bytes)));
      first = read_rows(table.input, table.columns).at(0).at(0).to_string();
    });
    return error.empty() ? first : error;
  }

  scratch_folder folder;
  thrift::SchemaElement values;
  size_t groups_above = 0;
  thrift::PageHeader header;
  std::string body;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(parquet_limits, one_page_file)

BOOST_AUTO_TEST_CASE(a_page_holds_at_most_a_gibibyte) {
  constexpr int32_t gibibyte = 1 << 30;
  BOOST_TEST(read() == "7");
  header.compressed_bytes = gibibyte;
  BOOST_TEST(holds(read(), "The page reaches beyond the file"));
  header.compressed_bytes = gibibyte + 1;
  BOOST_TEST(holds(read(), "column [n], the page at byte [4]: The page is larger than 1024 MiB"));
  set_body("x");
  header.uncompressed_bytes = gibibyte + 1;
  BOOST_TEST(holds(read(), "The page is larger than 1024 MiB"));
}

BOOST_AUTO_TEST_CASE(a_page_holds_a_limited_count_of_values) {
  header.data.value_count = 1 << 27;
  BOOST_TEST(holds(read(), "The data ends before its last value"));
  ++header.data.value_count;
  BOOST_TEST(holds(read(), "The page has more than 134217728 values"));
}

BOOST_AUTO_TEST_CASE(a_schema_has_a_limited_depth) {
  groups_above = 100;
  BOOST_TEST(holds(read(), R"({"n":7})"));
  ++groups_above;
  BOOST_TEST(holds(read(), "The schema is nested more than 100 deep"));
}

BOOST_AUTO_TEST_CASE(a_decimal_must_fit_128_bits) {
  constexpr int32_t stored_bytes = 17;
  values.physical_type = number_of(physical_type::fixed_bytes);
  values.__set_fixed_bytes(stored_bytes);
  values.__set_converted_type(number_of(converted_type::decimal));
  values.__set_precision(40);
  set_body(std::string(stored_bytes, '\xFF').replace(0, 2, std::string_view{"\0\x7F", 2}));
  BOOST_TEST(read() == "'170141183460469231731687303715884105727'");
  set_body(std::string(stored_bytes, '\xFF').replace(0, 1, 1, '\0'));
  BOOST_TEST(holds(read(), "A decimal has more than 38 digits"));
}

BOOST_AUTO_TEST_CASE(a_footer_is_measured_before_it_is_read) {
  constexpr uint32_t footer_bytes = (100U << 20U) + 1;
  const std::string path = folder.write("t.parquet", file_mark);
  std::filesystem::resize_file(path, file_mark.size() + footer_bytes); // A hole, which takes no space.
  std::ofstream{path, std::ios::app} << trailer_for(footer_bytes);
  BOOST_TEST(holds(error_of([&] { infer_path(path); }), "the footer: It is larger than 100 MiB"));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley::parquet
