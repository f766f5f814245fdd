#include "tests/sql_runner/test_file.hpp"

#include "runtime/base/error.hpp"

#include <algorithm>
#include <span>

namespace volley {
namespace {

using line_span = std::span<const std::string>;

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

[[noreturn]] void refuse(size_t line, std::string_view problem) {
  throw query_error{error_category::invalid_input, "line {}: {}", line, problem};
}

void parse_directive(const std::string& directive, test_record& record) {
  constexpr std::string_view error_directive = "statement error ";
  const std::vector<std::string> words = split(directive, ' ');
  if (directive.starts_with(error_directive) && directive.size() > error_directive.size()) {
    record.expected = test_record::expectation::error;
    record.error_text = directive.substr(error_directive.size());
  } else if (words[0] == "query" && (words.size() == 2 || (words.size() == 3 && words[2] == "rowsort"))) {
    record.expected = test_record::expectation::rows;
    record.column_types = words[1];
    record.any_order = words.size() == 3;
  } else if (directive != "statement ok") {
    refuse(record.line, "expected `statement ok`, `statement error TEXT` or `query TYPES [rowsort]`");
  }
}

test_record parse_record(line_span lines, size_t first_line) {
  test_record record{.line = first_line};
  parse_directive(lines.front(), record);
  const auto divider = std::find(lines.begin(), lines.end(), "----");
  for (const std::string& line : line_span{lines.begin() + 1, divider})
    record.sql += line + "\n";
  if (record.sql.empty())
    refuse(first_line, "the record has no SQL");
  record.sql.pop_back();
  if ((divider != lines.end()) != (record.expected == test_record::expectation::rows))
    refuse(first_line, "`----` belongs after the SQL of each `query`, and nowhere else");
  if (divider != lines.end())
    for (const std::string& line : line_span{divider + 1, lines.end()})
      record.rows.push_back(split(line, '\t'));
  return record;
}

} // namespace

std::vector<test_record> parse_test_file(std::string_view content) {
  const std::vector<std::string> lines = split(content, '\n');
  constexpr std::string_view dialect_directive = "dialect ";
  std::string dialect;
  std::vector<test_record> records;
  for (auto start = lines.begin(); start != lines.end();) {
    if (start->empty() || start->starts_with('#')) {
      ++start;
      continue;
    }
    if (start->starts_with(dialect_directive)) {
      dialect = start++->substr(dialect_directive.size());
      continue;
    }
    const auto end = std::find(start, lines.end(), "");
    records.push_back(parse_record({start, end}, start - lines.begin() + 1));
    records.back().dialect = dialect;
    start = end;
  }
  return records;
}

} // namespace volley
