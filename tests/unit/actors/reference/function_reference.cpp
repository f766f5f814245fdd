#include "actors/engine.hpp"
#include "runtime/aggregates/aggregate_functions.hpp"
#include "runtime/catalog/lookups.hpp"
#include "runtime/functions/registry.hpp"
#include "runtime/json/json.hpp"
#include "runtime/time/iso8601.hpp"
#include "tests/support/scratch_folder.hpp"

#include <boost/test/unit_test.hpp>

#include <cstdlib>
#include <fstream>
#include <future>

/// docs/functions.md is written from the functions' definitions, and its examples are run.
namespace volley {
namespace {

constexpr const char* page_path = "docs/functions.md";
constexpr std::string_view generated_marker =
    "<!-- The rest is generated: see tests/unit/actors/reference. -->\n";

/// The table that the page shows.
constexpr std::string_view sample_rows =
    "(VALUES (DATE '2024-01-01', 'Oslo', 2), (DATE '2024-01-02', 'Lima', 1), (DATE '2024-01-03', 'Oslo', 6), "
    "(DATE '2024-01-04', NULL, NULL)) AS sample (__time, city, n)";

/// As SQL would write it.
std::string spelling_of(const json& cell, const data_type& type) {
  if (cell.is_null())
    return "NULL";
  if (cell.is_array()) {
    std::string elements;
    for (const json& element : cell.elements())
      elements += (elements.empty() ? "" : ", ") + spelling_of(element, type.element());
    return "[" + elements + "]";
  }
  if (!type.is_temporal())
    return cell.is_text() ? "'" + cell.text() + "'" : cell.to_string();
  std::array<char, max_time_chars> time{};
  return {time.data(), print_sql_time(time.data(), parse_iso_time(cell.text()).value())};
}

class first_cell final : public query_listener {
public:
  void on_start(const query_start& start) override { type_ = start.columns.front().type; }
  void on_rows(shared_array<char> text, size_t /*rows*/) override { text_.append(text.begin(), text.end()); }
  void on_end(uint64_t /*rows*/) override {
    spelling.set_value(spelling_of(json::parse(text_.substr(0, text_.find('\n'))).elements().front(), type_));
  }
  void on_error(const query_error& error) override { spelling.set_value(error.describe()); }

  std::promise<std::string> spelling;

private:
  data_type type_;
  std::string text_;
};

std::string run_example(engine& node, std::string_view example) {
  const auto listener = std::make_shared<first_cell>();
  node.submit({.text = fmt::format("SELECT {} FROM {} LIMIT 1", example, sample_rows),
               .context = {{"sqlStringifyArrays", "false"}},
               .result_format = "arrayLines"},
              listener);
  return listener->spelling.get_future().get();
}

std::string table_cell(std::string_view text) {
  std::string cell;
  for (const char character : text)
    cell.append(character == '|' ? "\\" : "").push_back(character);
  return cell;
}

std::string table_row(const function_doc& doc) {
  std::string other_names;
  for (const std::string_view name : doc.names())
    if (name != doc.canonical_name())
      other_names += fmt::format("{} `{}`", other_names.empty() ? " Also named" : ",", name);
  return fmt::format("| `{}` | {}{}{} | `{}` → `{}` |\n", table_cell(doc.usage), table_cell(doc.summary),
                     other_names, other_names.empty() ? "" : ".", table_cell(doc.example),
                     table_cell(doc.result));
}

struct section {
  std::string_view title;
  std::vector<function_doc> docs;
};

std::vector<section> all_sections() {
  std::vector<section> sections;
  const auto add = [&](const auto& registry) {
    for (const auto& family : registry.families()) {
      sections.push_back({family.title});
      for (const auto& function : family.functions)
        sections.back().docs.push_back(function.doc);
    }
  };
  add(scalar_functions());
  add(aggregate_functions());
  return sections;
}

} // namespace

BOOST_AUTO_TEST_SUITE(function_reference)

BOOST_AUTO_TEST_CASE(every_example_gives_its_result) {
  const scratch_folder data;
  engine node{{.data_folder = data.path()}};
  const json countries =
      json::parse(R"({"lookupExtractorFactory": {"type": "map", "map": {"fr": "France"}}})");
  save_lookups(node.tables(), {{"countries", countries}});
  for (const section& family : all_sections())
    for (const function_doc& doc : family.docs)
      BOOST_TEST_CONTEXT(doc.example) {
        BOOST_TEST(run_example(node, doc.example) == doc.result);
      }
}

BOOST_AUTO_TEST_CASE(the_page_is_up_to_date) {
  const std::string page = read_whole_file(page_path);
  std::string wanted = page.substr(0, page.find(generated_marker)).append(generated_marker);
  for (const section& family : all_sections()) {
    wanted += fmt::format("\n## {}\n\n| Function | Result | Example |\n|---|---|---|\n", family.title);
    for (const function_doc& doc : family.docs)
      wanted += table_row(doc);
  }
  if (std::getenv("VOLLEY_UPDATE_DOCS") != nullptr)
    std::ofstream{page_path} << wanted;
  BOOST_TEST((read_whole_file(page_path) == wanted),
             "Run this test with VOLLEY_UPDATE_DOCS=1 to write " << page_path);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
