#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/memory/buffer.hpp"

#include <memory>
#include <string>

namespace volley {

struct result_options {
  std::string format = "object"; ///< `object`, `array`, `objectLines`, `arrayLines` or `csv`, in any case.
  std::vector<field> columns;
  std::string time_zone = "UTC";
  bool stringify_arrays = true;
  // For CSV:
  bool quotes_empty_text = false; ///< Tells it from NULL, which Druid's results do not.
  bool escapes_formulas = false;  ///< Puts `'` before text that a spreadsheet would run.
};

/// Formats rows straight from columns. Each partition has its own, and the pieces that they write can follow
/// each other in any order, with the few bytes of `result_envelope` around them.
class result_writer {
public:
  virtual ~result_writer() = default;

  virtual void append(const batch& rows, buffer<char>& output) = 0;
};

std::unique_ptr<result_writer> make_result_writer(const result_options& options);

} // namespace volley
