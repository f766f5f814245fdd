#pragma once

#include "runtime/formats/external_input.hpp"

namespace volley {

/// For each of these JSON columns, the type of structs, lists and scalars that holds all its values. It reads
/// every row, unless it has seen the files before.
std::vector<data_type> infer_nested_types(const external_input& input, const std::vector<field>& columns);

} // namespace volley
