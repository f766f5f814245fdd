#pragma once

#include "runtime/frames/frame.hpp"

#include <span>

/// Checks on bytes that come from a disk or a network. Each failure is a `query_error`.
namespace volley {

/// That a message's pointers stay inside it, and lead neither in circles nor many times to the same place.
void check_pointers(std::span<const char> message);

/// `frame::of_message`, if no offset or code in it leads outside its buffers.
frame read_checked_frame(shared_array<char> message);

} // namespace volley
