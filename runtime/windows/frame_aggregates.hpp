#pragma once

#include "runtime/aggregates/accumulator.hpp"
#include "runtime/windows/sorted_window.hpp"

/// Computes an aggregate over each row's frame.
namespace volley {

/// The same frames, counted among only the rows whose flag is set. Gives those rows.
buffer<uint32_t> narrow_frames(std::span<const uint8_t> is_kept, frame_parts& frames);

/// COUNT, SUM, MIN and MAX take constant time for a row whatever the frame, and others logarithmic time.
column aggregate_frames(const accumulator_spec& spec, std::span<const column> arguments, size_t argument_rows,
                        const frame_parts& frames);

/// The same over each frame's distinct arguments. Only COUNT takes less time than the frame has rows.
column aggregate_distinct_frames(const accumulator_spec& spec, std::span<const column> arguments,
                                 const frame_parts& frames);

/// For each row, one row that stands for all those with the same values.
buffer<uint32_t> representatives_of(std::span<const column> values);

} // namespace volley
