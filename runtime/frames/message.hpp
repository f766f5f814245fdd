#pragma once

#include "runtime/memory/shared_array.hpp"

#include <capnp/message.h>

#include <vector>

/// Cap'n Proto messages as bytes, in its stream format.
namespace volley {

class file;

using message_segments = kj::ArrayPtr<const kj::ArrayPtr<const capnp::word>>;

size_t message_size_bytes(message_segments segments);
shared_array<char> flatten_message(message_segments segments);
void append_message(message_segments segments, file& output);

/// Reads in place. `bytes` must be aligned to 8 and outlive the reader.
std::shared_ptr<capnp::MessageReader> open_message(std::span<const char> bytes);

} // namespace volley
