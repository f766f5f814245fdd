#pragma once

#include "runtime/formats/byte_stream.hpp"
#include "runtime/formats/input_description.hpp"

namespace volley {

/// The file's bytes, unpacked if they are compressed. `source` must outlive the stream.
std::unique_ptr<byte_stream> open_unpacked(const input_file& source);

} // namespace volley
