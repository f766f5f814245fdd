#pragma once

#include <string>
#include <vector>

/// The format of the files under tests/sql, which docs/testing.md describes.
namespace volley {

using test_row = std::vector<std::string>;

struct test_record {
  enum class expectation { success, error, rows };

  size_t line = 0;
  expectation expected = expectation::success;
  std::string dialect; ///< The `sqlDialect`, if an earlier line of the file gave one.
  std::string sql;
  std::string error_text;   ///< What the error's message must contain.
  std::string column_types; ///< A letter for each column.
  bool any_order = false;
  std::vector<test_row> rows;
};

/// Throws a `query_error` that names the line of a malformed record.
std::vector<test_record> parse_test_file(std::string_view content);

} // namespace volley
