#pragma once

#include "runtime/formats/byte_stream.hpp"
#include "runtime/formats/input_description.hpp"

namespace volley {

/// The file's text, unpacked, in UTF-8 and without a byte order mark. `source` must outlive the stream.
std::unique_ptr<byte_stream> open_text(const input_file& source, const std::string& encoding);

/// The line, from 1, reached after `offset` bytes of the text and then `following`. It reads the file again,
/// so that readers need not count lines until one is bad.
uint64_t line_after(const input_file& source, const std::string& encoding, uint64_t offset,
                    std::string_view following = {});

} // namespace volley
