#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/formats/parquet/schema.hpp"

namespace volley::parquet {

struct bad_row {
  uint32_t row = 0;
  std::string reason;
};

/// Brings assembled columns to the type that a query reads them in. What has no direct way is spelled and
/// then read like a field of CSV, so that the same values are bad in every format. Nested values are spelled
/// as JSON.
class column_converter {
public:
  column_converter(data_type wanted, bool removes_null_bytes)
      : wanted_{std::move(wanted)}, removes_null_bytes_{removes_null_bytes} {}

  /// Adds the rows that cannot be converted without loss to `bad_rows`.
  column convert(const column& values, const shape& stored, std::vector<bad_row>& bad_rows);

private:
  column convert_singles(const column& values, const shape& stored, std::vector<bad_row>& bad_rows);
  column convert_through_text(const column& values, const shape& stored,
                              std::vector<bad_row>& bad_rows) const;
  bool is_clean_text(const column& texts);

  data_type wanted_;
  bool removes_null_bytes_;
  std::shared_ptr<const column> checked_dictionary_;
  bool dictionary_is_clean_ = false;
};

/// Whether every row of some flat or coded bytes is UTF-8.
bool is_all_utf8(const column& bytes);

} // namespace volley::parquet
