#pragma once

#include "runtime/operators/stage_context.hpp"

/// The sinks that write rows in the order in which they come.
namespace volley {

/// For `spread`, `broadcast` and `none` outputs.
sink_factory prepare_frames(stage_context& stage);
sink_factory prepare_result(stage_context& stage, schema::Result::Reader plan);
/// Each segment gives one frame, whose text is its `segment_summary`.
sink_factory prepare_segments(stage_context& stage, schema::SegmentOutput::Reader plan);
/// Each partition gives one frame, which counts its rows and has no text.
sink_factory prepare_files(stage_context& stage, schema::FileOutput::Reader plan);

} // namespace volley
