#pragma once

#include "runtime/formats/external_input.hpp"
#include "runtime/formats/input_description.hpp"

namespace volley {

/// Reads CSV, TSV or JSON.
std::unique_ptr<external_scan> open_text_scan(std::vector<input_file> files, input_format format,
                                              std::vector<field> columns, const read_options& options);

} // namespace volley
