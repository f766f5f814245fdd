#pragma once

#include "app/api/sql_call.hpp"

#include <memory>

namespace volley {

/// `table`, `csv`, `json` and `jsonl`.
const std::vector<std::string>& output_formats();

/// Prints a result on standard output as its body arrives.
class result_printer {
public:
  virtual ~result_printer() = default;

  /// The call whose body this printer reads.
  virtual sql_call call_for(std::string sql) const = 0;
  virtual void print(std::string_view text) = 0;
  /// Only once the body is complete.
  virtual void finish() = 0;
};

std::unique_ptr<result_printer> make_result_printer(std::string_view output_format);

} // namespace volley
