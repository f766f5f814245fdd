#pragma once

#include "runtime/formats/external_input.hpp"
#include "runtime/formats/parquet/metadata.hpp"

namespace volley::parquet {

/// Whether a row group's statistics show that none of its rows passes the filters of `options`.
bool is_ruled_out(const parquet_file& file, const thrift::RowGroup& group, std::span<const field> columns,
                  const read_options& options);

} // namespace volley::parquet
