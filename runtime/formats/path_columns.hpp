#pragma once

#include "runtime/formats/external_input.hpp"
#include "runtime/formats/input_description.hpp"

/// Columns that tell where a row came from: Drill's `dir0` and `filename`, and Druid's system fields.
namespace volley {

/// Offers Drill's columns, save those whose names the files use themselves.
void add_path_columns(inferred_table& table, listed_source& source);

bool is_system_field(std::string_view name);

/// Text, or NULL for a folder that the file does not lie deep enough to have.
value path_column_value(std::string_view name, const input_file& file);

} // namespace volley
