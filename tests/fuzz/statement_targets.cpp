#include "runtime/aggregates/aggregate_functions.hpp"
#include "runtime/base/error.hpp"
#include "runtime/functions/registry.hpp"
#include "runtime/json/json.hpp"
#include "runtime/json/json_text.hpp"
#include "sql/compiler.hpp"
#include "sql/drill_plans/logical_plan.hpp"
#include "sql/native_queries/native_query.hpp"
#include "sql/parser/syntax.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/sql_runner/test_file.hpp"
#include "tests/support/scratch_folder.hpp"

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
void compile_in_dialect(std::string_view text, const char* dialect) {
  static const any_table_catalog catalog;
  compile_sql({.text = as_valid_utf8(text), .context = {{syntax::dialect_key, dialect}}},
              {.catalog = &catalog, .memory_bytes = uint64_t{1} << 30U, .segment_folder = "segments"});
}

void compile(std::string_view text) {
  compile_in_dialect(text, "druid");
}

void compile_logical_plan(std::string_view text) {
  compile_in_dialect(text, drill::plan_dialect);
}

void compile_native_query(std::string_view text) {
  compile_in_dialect(text, native::query_dialect);
}

/// Those statements of the SQL tests that name this dialect, or none, and that are JSON or are not.
seed_list test_statements(std::string_view dialect, bool is_json) {
  seed_list found;
  for (const std::string& file : test_files_ending(".test"))
    for (const test_record& record : parse_test_file(file))
      if (record.dialect == dialect && record.sql.starts_with('{') == is_json)
        found.push_back(record.sql);
  return found;
}

seed_list native_query_seeds() {
  const json queries = json::parse(read_whole_file("tests/fuzz/native_queries.json"));
  seed_list seeds;
  for (const json& query : queries.elements())
    seeds.push_back(query.to_string());
  return seeds;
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
  return {{"sql", compile, [] { return test_statements("", false); }},
          {"functions", compile, example_seeds},
          {"logical_plan", compile_logical_plan, [] { return test_statements(drill::plan_dialect, true); }},
          {"native_query", compile_native_query, native_query_seeds},
          {"ingestion_spec", compile, [] { return test_statements("", true); }}};
}

} // namespace volley::fuzzing
