#pragma once

#include "runtime/results/result_writer.hpp"

#include <string>

namespace volley {

/// Which rows come before the data: Druid's `header`, `typesHeader` and `sqlTypesHeader`.
struct result_headers {
  bool names = false;
  bool types = false;
  bool sql_types = false;
};

/// What surrounds the pieces that `result_writer`s make. A whole body is `opening()`, then the pieces, the
/// first one that is not empty without its first `bytes_to_drop()`, then `closing(...)`.
class result_envelope {
public:
  /// Refuses an unknown format, and type rows without the row of names.
  result_envelope(const result_options& options, result_headers headers);

  const std::string& content_type() const { return content_type_; }
  const std::string& opening() const { return opening_; }
  size_t bytes_to_drop() const { return bytes_to_drop_; }
  /// `had_rows` says whether any piece was not empty.
  const std::string& closing(bool had_rows) const { return had_rows ? closing_ : closing_without_rows_; }

private:
  std::string content_type_;
  std::string opening_;
  size_t bytes_to_drop_ = 0;
  std::string closing_;
  std::string closing_without_rows_;
};

/// Druid's own name for a type, as in `typesHeader`: `LONG`, `ARRAY<STRING>`, `COMPLEX<json>`.
std::string native_type_name(const data_type& type);

/// The name in `sqlTypesHeader`: `BIGINT`, `ARRAY`, `OTHER`.
std::string result_sql_type_name(const data_type& type);

} // namespace volley
