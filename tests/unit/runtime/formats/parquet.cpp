#include "runtime/columns/column_builder.hpp"
#include "runtime/expressions/calls.hpp"
#include "runtime/formats/parquet/column_facts.hpp"
#include "runtime/formats/parquet/writer.hpp"
#include "runtime/results/export_folder.hpp"
#include "runtime/time/calendar.hpp"
#include "tests/unit/runtime/formats/reading.hpp"

#include <boost/test/unit_test.hpp>

#include <cmath>
#include <filesystem>
#include <random>

namespace volley {
namespace {

batch batch_of(const std::vector<field>& columns, const row_list& rows) {
  batch made{.rows = rows.size()};
  for (size_t index = 0; index < columns.size(); ++index) {
    column_builder values{columns[index].type};
    for (const value::list& row : rows)
      values.add_value(row[index]);
    made.columns.push_back(values.finish());
  }
  return made;
}

/// Few `choices` make a column that gets a dictionary.
value random_value(const data_type& type, uint32_t choices, std::mt19937& random) {
  if (random() % 5 == 0)
    return {};
  const int64_t number = static_cast<int64_t>(random() % choices) - 2;
  value::list elements;
  switch (type.kind()) {
  case type_kind::boolean:
    return number & 1;
  case type_kind::float32:
  case type_kind::float64:
    return static_cast<double>(number) / 4;
  case type_kind::text:
    return number == 0 ? "" : fmt::format("é{}", number);
  case type_kind::date:
    return number * millis_per_day;
  case type_kind::list:
    for (size_t count = random() % 4; count > 0; --count)
      elements.push_back(random_value(type.element(), choices, random));
    return elements;
  default:
    return number * 1'000'003;
  }
}

struct parquet_files {
  std::string write(const std::string& name, const std::vector<field>& columns, const row_list& rows) const {
    const auto writer = parquet::make_writer(file::create(folder.path_of(name)), columns);
    writer->append(batch_of(columns, rows));
    writer->finish();
    return folder.path_of(name);
  }

  /// How many rows are read under one condition.
  static size_t rows_read(const inferred_table& table, std::string_view function, column_id id,
                          const value::list& literals = {}) {
    std::vector<expression> arguments{expression::column(id, table.columns[id].type)};
    for (const value& literal : literals)
      arguments.push_back(expression::literal(literal, table.columns[id].type));
    return read_rows(table.input, table.columns, {.filters = {make_call(function, arguments)}}).size();
  }

  scratch_folder folder;
};

const std::vector<field> every_type{{"truth", type_kind::boolean},
                                    {"whole", type_kind::bigint},
                                    {"single", type_kind::float32},
                                    {"real", type_kind::float64},
                                    {"text", type_kind::text},
                                    {"day", type_kind::date},
                                    {"time", type_kind::timestamp},
                                    {"texts", data_type::list_of(type_kind::text)},
                                    {"reals", data_type::list_of(type_kind::float64)}};

row_list random_rows(size_t count, uint32_t choices, std::mt19937& random) {
  row_list rows(count);
  for (value::list& row : rows)
    for (const field& each : every_type)
      row.push_back(random_value(each.type, choices, random));
  return rows;
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(parquet_format, parquet_files)

BOOST_AUTO_TEST_CASE(what_is_written_reads_back) {
  std::mt19937 random{2};
  for (const size_t count : {0, 1, 9, 300, 17'000}) {
    for (const uint32_t choices : {1, 5, 1'000'000}) {
      const row_list rows = random_rows(count, choices, random);
      const inferred_table table =
          infer_path(write(fmt::format("{}-{}.parquet", count, choices), every_type, rows));
      BOOST_CHECK(table.columns == every_type);
      BOOST_CHECK(read_in_shares(table.input, table.columns, {.worker_count = 2}) == rows);
    }
  }
}

BOOST_AUTO_TEST_CASE(nested_values_read_as_json) {
  const data_type point =
      data_type::structure_of({{"x", type_kind::bigint}, {"tags", data_type::list_of(type_kind::text)}});
  const value points = value::list{value::list{1, value::list{"a", {}}}, {}, value::list{{}, value::list{}}};
  const inferred_table table = infer_path(write("t.parquet", {{"points", data_type::list_of(point)}},
                                                {{points}, {value{}}, {value{value::list{}}}}));
  BOOST_CHECK(read_rows(table.input, table.columns) ==
              (row_list{{R"([{"x":1,"tags":["a",null]},null,{"x":null,"tags":[]}])"}, {value{}}, {"[]"}}));
}

BOOST_AUTO_TEST_CASE(files_of_different_schemas_widen) {
  write("a.parquet", {{"n", type_kind::bigint}, {"wide", type_kind::bigint}}, {{1, INT64_MAX}});
  write("b.parquet", {{"wide", type_kind::float64}, {"n", type_kind::float64}, {"s", type_kind::text}},
        {{0.5, 2.5, "x"}});
  folder.write("c.parquet", "");
  const inferred_table table = infer_path(folder.path());
  BOOST_CHECK(read_rows(table.input, table.columns) ==
              (row_list{{1.0, "9223372036854775807", {}}, {2.5, "0.5", "x"}}));
}

BOOST_AUTO_TEST_CASE(statistics_skip_only_row_groups_without_a_match) {
  const std::vector<field> columns{
      {"n", type_kind::bigint}, {"s", type_kind::text}, {"r", type_kind::float64}};
  write("a.parquet", columns, {{1, "a", 1.0}});
  write("b.parquet", columns, {{5, "f", 5.0}, {7, "h", 7.0}});
  write("c.parquet", columns, {{{}, {}, std::nan("")}, {{}, {}, 0.0}, {{}, {}, 0.0}, {{}, {}, 0.0}});
  const inferred_table table = infer_path(folder.path());
  BOOST_TEST(rows_read(table, op::greater, 0, {1}) == 2U);
  BOOST_TEST(rows_read(table, op::less_or_equal, 0, {1}) == 1U);
  BOOST_TEST(rows_read(table, op::is_null, 0) == 4U);
  BOOST_TEST(rows_read(table, op::is_not_null, 1) == 3U);
  BOOST_TEST(rows_read(table, op::equal, 1, {"g"}) == 2U);
  BOOST_TEST(rows_read(table, op::in_list, 1, {"a", "z"}) == 1U);
  BOOST_TEST(rows_read(table, op::less, 2, {2.0}) == 5U);
  BOOST_TEST(rows_read(table, op::greater, 2, {100.0}) == 7U); // Any of them may hold NaN.
}

BOOST_AUTO_TEST_CASE(what_a_plan_takes_from_footers_and_dictionaries_is_checked) {
  const std::vector<field> columns{
      {"n", type_kind::bigint}, {"s", type_kind::text}, {"m", type_kind::bigint}};
  write("a.parquet", columns, {{5, "y", 1}, {7, "y", 1}});
  write("b.parquet", {columns[0], columns[1]}, {{-2, "x"}, {{}, "x"}, {0, {}}});
  inferred_table table = infer_path(folder.path());
  auto format = input_format::parse(table.input.input_format);
  const column_facts numbers = format.facts.at("n");
  BOOST_TEST((format.facts.size() == 1 && numbers.least == -2 && numbers.greatest == 7 && numbers.has_nulls));
  format.facts["s"].labels =
      parquet::find_labels(listed_source::parse(table.input.input_source).files, "s").value();
  BOOST_CHECK(format.facts["s"].labels == (std::vector<std::string>{"x", "y"}));

  const auto error_with = [&](const std::string& name, const column_facts& told) {
    input_format changed = format;
    changed.facts[name] = told;
    return error_of([&] { read_rows({table.input.input_source, changed.to_json()}, table.columns); });
  };
  BOOST_TEST(error_with("n", numbers) == "");
  BOOST_TEST(
      holds(error_with("n", {-2, 6, true}), "a.parquet], row group [1], column [n]: A value contradicts"));
  BOOST_TEST(
      holds(error_with("n", {-2, 7, false}), "b.parquet], row group [1], column [n]: A value contradicts"));
  BOOST_TEST(holds(error_with("s", {.labels = {"x"}}), "column [s]: A value contradicts"));

  write("c.parquet", columns, {{1, "no", 1}, {1, "dictionary", 1}});
  BOOST_TEST(
      !parquet::find_labels(listed_source::parse(infer_path(folder.path()).input.input_source).files, "s"));
}

BOOST_AUTO_TEST_CASE(a_damaged_file_is_named_and_never_crashes) {
  std::mt19937 random{3};
  const std::string sound = read_whole_file(write("sound.parquet", every_type, random_rows(40, 5, random)));
  const auto read_damaged = [&](const std::string& content) {
    return error_of([path = folder.write("damaged.parquet", content)] {
      const inferred_table table = infer_path(path);
      read_rows(table.input, table.columns);
    });
  };
  size_t refusals = 0;
  for (size_t position = 0; position < sound.size(); ++position) {
    std::string damaged = sound;
    damaged[position] = static_cast<char>(damaged[position] ^ (1 + (random() % 255)));
    const std::string error = read_damaged(damaged);
    refusals += error.empty() ? 0 : 1;
    BOOST_TEST((error.empty() || error.find("damaged.parquet]") != std::string::npos), error);
  }
  BOOST_TEST(refusals > sound.size() / 2);
  BOOST_TEST(read_damaged(sound.substr(0, sound.size() - 1)).find("cut short") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(an_export_appears_whole_or_not_at_all) {
  const file_access access{.export_root = folder.path()};
  const std::vector<field> columns{{"n", type_kind::bigint}};
  const auto start = [&](const std::string& attempt, const row_list& rows) {
    export_destination destination = resolve_export("out", export_format::parquet, access, attempt);
    export_writer writer{{destination.staging, destination.format, columns, "UTC", 2}, 0};
    writer.append(batch_of(columns, rows));
    writer.finish();
    return destination;
  };
  const export_destination first = start("first/0", {{1}, {2}, {3}});
  const export_destination second = start("second/0", {{4}});
  BOOST_TEST(!std::filesystem::exists(folder.path_of("out")));
  publish_export(first, columns);
  BOOST_TEST(error_of([&] { publish_export(second, columns); }).find("already exists") != std::string::npos);
  discard_export(second);
  BOOST_CHECK(read_rows(infer_path(folder.path()).input, columns) == (row_list{{1}, {2}, {3}}));
  BOOST_TEST(std::distance(std::filesystem::recursive_directory_iterator{folder.path()}, {}) == 3);

  std::filesystem::create_directory_symlink("..", folder.path_of("up"));
  for (const char* const path : {".", "..", "../other", "up/other", "/other"})
    BOOST_TEST(error_of([&] {
                 resolve_export(path, export_format::csv, access, "t/0");
               }).find("does not lie below") != std::string::npos);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
