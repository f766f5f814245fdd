#pragma once

#include "runtime/frames/packed_column.hpp"
#include "schema/column.capnp.h"

/// Packed columns to and from Cap'n Proto, without copying their buffers.
namespace volley {

/// The buffers that a message refers to, which must live as long as it does.
using buffer_owners = std::vector<std::shared_ptr<const void>>;

/// A `Data` value that refers to `bytes`, which must be padded as those of a `packed_column` are.
capnp::Orphan<capnp::Data> refer_to(const shared_array<char>& bytes, capnp::Orphanage orphanage,
                                    buffer_owners& owners);

shared_array<char> share_data(capnp::Data::Reader data, const std::shared_ptr<const void>& message);

void write_column(const packed_column& packed, schema::Column::Builder output, buffer_owners& owners);

/// The column keeps `message` alive. A buffer of the wrong size is an error.
packed_column read_column(schema::Column::Reader input, const std::shared_ptr<const void>& message);

} // namespace volley
