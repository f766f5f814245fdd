#include "tests/sql_runner/record_check.hpp"

#include "app/terminal/display_text.hpp"
#include "runtime/json/json.hpp"
#include "runtime/text/numbers.hpp"

#include <algorithm>
#include <cmath>

namespace volley {
namespace {

constexpr std::string_view empty_text = "(empty)";
constexpr size_t rows_shown = 20;
/// Sums of reals depend on the order of their terms, which the settings change.
constexpr double relative_tolerance = 1e-9;

std::string cell_text(const json& cell) {
  if (cell.is_null())
    return "NULL";
  if (!cell.is_text())
    return cell.to_string();
  return cell.text().empty() ? std::string{empty_text} : visible_text(cell.text());
}

/// The first row holds the names of the columns.
std::vector<test_row> parse_rows(std::string_view body) {
  const json document = json::parse(body, "The result");
  std::vector<test_row> rows;
  for (const json& row : document.elements()) {
    rows.emplace_back();
    for (const json& cell : row.elements())
      rows.back().push_back(cell_text(cell));
  }
  return rows;
}

bool cells_match(const std::string& expected, const std::string& actual, char type) {
  if (expected == actual)
    return true;
  const std::optional<double> wanted = parse_real(expected);
  const std::optional<double> got = parse_real(actual);
  return type == 'R' && wanted && got && std::isfinite(*wanted) &&
         std::abs(*wanted - *got) <= relative_tolerance * std::abs(*wanted);
}

bool rows_match(const test_row& expected, const test_row& actual, const std::string& types) {
  if (expected.size() != actual.size())
    return false;
  for (size_t column = 0; column < actual.size(); ++column)
    if (!cells_match(expected[column].empty() ? std::string{empty_text} : expected[column], actual[column],
                     types[column]))
      return false;
  return true;
}

bool results_match(const test_record& record, std::vector<test_row> actual) {
  if (record.rows.size() != actual.size())
    return false;
  auto unpaired = actual.begin();
  for (const test_row& expected : record.rows) {
    const auto end = record.any_order ? actual.end() : unpaired + 1;
    const auto match = std::find_if(
        unpaired, end, [&](const test_row& row) { return rows_match(expected, row, record.column_types); });
    if (match == end)
      return false;
    std::iter_swap(unpaired++, match);
  }
  return true;
}

std::string describe_rows(std::string_view label, const std::vector<test_row>& rows) {
  std::string text = fmt::format("{} {}:\n", label, counted(rows.size(), "row"));
  for (size_t index = 0; index < std::min(rows.size(), rows_shown); ++index) {
    for (const std::string& cell : rows[index])
      text += cell + "\t";
    text.back() = '\n';
  }
  return rows.size() > rows_shown ? text + "...\n" : text;
}

std::optional<std::string> check_rows(const test_record& record, std::string_view body) {
  std::vector<test_row> rows = parse_rows(body);
  if (rows.front().size() != record.column_types.size())
    return fmt::format("expected {}, got {}\n", counted(record.column_types.size(), "column"),
                       rows.front().size());
  rows.erase(rows.begin());
  if (record.any_order)
    std::sort(rows.begin(), rows.end());
  if (results_match(record, rows))
    return std::nullopt;
  return describe_rows("expected", record.rows) + describe_rows("got", rows);
}

std::optional<std::string> check_error(const test_record& record, const query_error& error) {
  const std::string fault = error.fault_name().empty() ? "" : error.fault_name() + ": ";
  const std::string message = fault + error.describe();
  if (record.expected != test_record::expectation::error)
    return fmt::format("expected success, got the error: {}\n", message);
  if (message.find(record.error_text) == std::string::npos || error.category() == error_category::defensive)
    return fmt::format("expected an error with: {}\ngot the error: {}\n", record.error_text, message);
  return std::nullopt;
}

} // namespace

std::optional<std::string> check_record(const test_record& record, client& database,
                                        const query_context& context) {
  try {
    body_collector result;
    database.execute({.request = {.text = record.sql, .context = context, .result_format = "array"},
                      .headers = {.names = true}},
                     result);
    if (record.expected == test_record::expectation::error)
      return fmt::format("expected an error with: {}\ngot success\n", record.error_text);
    return record.expected == test_record::expectation::rows ? check_rows(record, result.body) : std::nullopt;
  } catch (const query_error& error) {
    return check_error(record, error);
  }
}

} // namespace volley
