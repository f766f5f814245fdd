#pragma once

#include "runtime/formats/byte_stream.hpp"

#include <functional>

namespace volley {

using stream_opener = std::function<std::unique_ptr<byte_stream>()>;

/// Opens and reads a stream on another thread, so that its reader can ask `is_ready` instead of waiting for
/// the network. That thread may outlive the answer, so `open` must own all that it uses.
std::unique_ptr<byte_stream> read_ahead(stream_opener open);

} // namespace volley
