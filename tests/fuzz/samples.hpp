#pragma once

#include "runtime/columns/column.hpp"

namespace volley::fuzzing {

struct sample_table {
  std::vector<field> fields;
  batch rows;
};

/// A few columns of any types, named `c0`, `c1` and so on.
sample_table random_table(uint64_t seed);

/// Touches every value, so that the sanitizers see one that lies outside its buffers.
void read_every_value(const column& values);

/// Replaces the content of a temporary file, and returns its path.
std::string as_file(std::string_view name, std::string_view content);
/// A path in the same folder where nothing is.
std::string unused_path(std::string_view name);

} // namespace volley::fuzzing
