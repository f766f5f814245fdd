#include "runtime/aggregates/aggregate_functions.hpp"
#include "runtime/base/error.hpp"
#include "runtime/functions/registry.hpp"
#include "runtime/json/json_text.hpp"
#include "sql/compiler.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/sql_runner/test_file.hpp"

namespace volley::fuzzing {
namespace {

/// Every name is a table, with the columns that the tests and the functions' examples name most.
class any_table_catalog final : public catalog_snapshot {
public:
  std::shared_ptr<const table> find_table(std::string_view name) const override {
    constexpr uint64_t rows = 1'000'000;
    segment_summary only{.file = "0.segment", .interval = {0, 1000}, .rows = rows};
    const auto add = [&](const data_type& type, std::initializer_list<const char*> names) {
      for (const char* const column_name : names)
        only.columns.push_back({.name = column_name, .type = type, .null_rows = 1, .values = rows});
    };
    add(type_kind::timestamp, {time_column});
    add(type_kind::bigint, {"id", "k", "n", "a"});
    add(type_kind::float64, {"x", "v"});
    add(type_kind::text, {"s", "city", "name", "b"});
    add(data_type::multi_value(), {"tags", "d"});
    add(data_type::list_of(type_kind::bigint), {"list"});
    add(type_kind::json, {"j"});
    return std::make_shared<const table>(
        describe_table(std::string{name}, {{std::make_shared<const segment_summary>(std::move(only))}}));
  }

  std::vector<std::string> table_names() const override { return {"t"}; }
};

/// Plans it, which also computes its constant expressions. The environment allows no file and no URL.
void compile(std::string_view text) {
  static const any_table_catalog catalog;
  compile_sql({.text = as_valid_utf8(text)},
              {.catalog = &catalog, .memory_bytes = uint64_t{1} << 30U, .segment_folder = "segments"});
}

/// The statements of the SQL tests that `is_wanted`.
template <class Predicate>
seed_list test_statements(const Predicate& is_wanted) {
  seed_list found;
  for (const std::string& file : test_files_ending(".test"))
    for (const test_record& record : parse_test_file(file))
      if (is_wanted(record.sql))
        found.push_back(record.sql);
  return found;
}

seed_list json_statements_with(std::string_view key) {
  return test_statements([key](const std::string& text) {
    return text.starts_with('{') && text.find(key) != std::string::npos;
  });
}

seed_list sql_seeds() {
  return test_statements([](const std::string& text) { return !text.starts_with('{'); });
}

seed_list example_seeds() {
  seed_list seeds;
  const auto add = [&](const auto& registry) {
    for (const auto& family : registry.families())
      for (const auto& function : family.functions)
        seeds.push_back(fmt::format("SELECT {} FROM t", function.doc.example));
  };
  add(scalar_functions());
  add(aggregate_functions());
  return seeds;
}

} // namespace

std::vector<target> statement_targets() {
  return {{"sql", compile, sql_seeds},
          {"functions", compile, example_seeds},
          {"logical_plan", compile, [] { return json_statements_with("\"op\""); }},
          {"native_query", compile, [] { return json_statements_with("\"queryType\""); }},
          {"ingestion_spec", compile, [] { return json_statements_with("\"ioConfig\""); }}};
}

} // namespace volley::fuzzing
