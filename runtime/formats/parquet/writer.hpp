#pragma once

#include "runtime/formats/file_writer.hpp"
#include "runtime/time/time_zone.hpp"

namespace volley::parquet {

/// Each column may hold NULL, and a multi-value column becomes a list. A DATE is midnight in `zone`.
std::unique_ptr<file_writer> make_writer(file output, std::span<const field> columns, time_zone zone = {});

} // namespace volley::parquet
