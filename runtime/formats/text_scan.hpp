#pragma once

#include "runtime/formats/format_scan.hpp"

namespace volley {

/// Reads CSV, TSV or JSON.
std::unique_ptr<format_scan> open_text_scan(std::vector<input_file> files, input_format format,
                                            std::vector<field> columns, const read_options& options);

} // namespace volley
