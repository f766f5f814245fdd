#pragma once

#include "runtime/base/error.hpp"
#include "runtime/formats/external_input.hpp"
#include "tests/support/scratch_folder.hpp"

#include <boost/test/unit_test.hpp>

namespace volley {

using row_list = std::vector<value::list>;

inline const file_access any_file{.unrestricted = true};

inline row_list read_rows(const external_input& input, const std::vector<field>& columns,
                          const read_options& options = {}) {
  const auto scan = open_scan(input, columns, options);
  const auto reader = scan->make_reader();
  row_list rows;
  while (const std::optional<batch> next = reader->next()) {
    for (size_t row = 0; row < next->rows; ++row) {
      rows.emplace_back();
      for (const column& values : next->columns)
        rows.back().push_back(values.value_at(row));
    }
  }
  return rows;
}

/// The shares of all workers, one after the other.
inline row_list read_in_shares(const external_input& input, const std::vector<field>& columns,
                               read_options options) {
  row_list rows;
  for (options.worker_index = 0; options.worker_index < options.worker_count; ++options.worker_index)
    for (value::list& row : read_rows(input, columns, options))
      rows.push_back(std::move(row));
  return rows;
}

inline inferred_table infer_path(const std::string& path, const format_hints& hints = {},
                                 const file_access& access = any_file) {
  return infer_table({&path, 1}, access, {}, hints);
}

inline boost::test_tools::predicate_result holds(const std::string& text, std::string_view part) {
  boost::test_tools::predicate_result found{text.find(part) != std::string::npos};
  found.message() << text << " lacks " << part;
  return found;
}

/// The fault, the message and the hint, or nothing if `action` succeeds.
template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const query_error& error) {
    return error.fault_name() + ": " + error.describe();
  }
  return {};
}

} // namespace volley
