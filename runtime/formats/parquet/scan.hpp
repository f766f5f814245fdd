#pragma once

#include "runtime/formats/format_scan.hpp"

namespace volley::parquet {

/// Reads only the chunks of `columns`, a row group for each reader at a time.
std::unique_ptr<format_scan> open_scan(std::vector<input_file> files, std::vector<field> columns,
                                       fact_map facts, const read_options& options);

} // namespace volley::parquet
