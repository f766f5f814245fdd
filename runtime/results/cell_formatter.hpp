#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/time/time_zone.hpp"

#include <memory>
#include <span>
#include <string_view>

namespace volley {

struct cell_style {
  bool is_csv = false;
  bool is_drill = false;
  bool is_jdbc = false;
  bool stringify_arrays = true;
  bool quotes_empty_text = false;
  bool escapes_formulas = false;
  time_zone zone;
};

/// Spells the values of one column as they stand in a result, with their quotes and escapes.
class cell_formatter {
public:
  virtual ~cell_formatter() = default;

  /// Padded text for each row, valid until the next call.
  virtual std::span<const std::string_view> format(const column& values) = 0;
};

std::unique_ptr<cell_formatter> make_cell_formatter(const data_type& type, const cell_style& style);

} // namespace volley
