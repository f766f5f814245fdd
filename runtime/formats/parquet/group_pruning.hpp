#pragma once

#include "runtime/formats/external_input.hpp"
#include "runtime/formats/parquet/metadata.hpp"

namespace volley::parquet {

/// The least and the greatest value of a single-valued column in a row group, as two rows of type `wanted`,
/// if its statistics tell them.
std::optional<column> ends_of_chunk(const parquet_file& file, const thrift::RowGroup& group,
                                    const shape& stored, type_kind wanted);

/// Whether a row group's statistics show that none of its rows passes the filters of `options`.
bool is_ruled_out(const parquet_file& file, const thrift::RowGroup& group, std::span<const field> columns,
                  const read_options& options);

} // namespace volley::parquet
