#pragma once

#include "runtime/columns/data_type.hpp"
#include "runtime/formats/input_description.hpp"

/// One schema for Parquet files whose columns may differ.
namespace volley::parquet {

/// Why only the values can tell a column's type.
enum class doubt : uint8_t {
  none,
  digits, ///< Its numbers may not all fit a BIGINT or a DOUBLE.
  bytes,  ///< Many writers do not mark text as text.
};

struct column_type {
  data_type type;
  doubt open_question = doubt::none;
};

struct table_schema {
  std::vector<std::pair<std::string, column_type>> columns; ///< In the order in which they first appear.
  std::vector<std::string> list_columns;
  fact_map facts;
  uint64_t rows = 0;
};

/// Reads only the footers.
table_schema read_table_schema(const std::vector<input_file>& files);

/// Reads the columns that are in doubt, and gives each the narrowest type that keeps all its values.
std::vector<field> settle_types(const table_schema& schema, const std::vector<input_file>& files);

} // namespace volley::parquet
