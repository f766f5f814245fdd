#pragma once

#include "runtime/formats/file_writer.hpp"

namespace volley::parquet {

/// Each column may hold NULL, and a multi-value column becomes a list.
std::unique_ptr<file_writer> make_writer(file output, std::span<const field> columns);

} // namespace volley::parquet
