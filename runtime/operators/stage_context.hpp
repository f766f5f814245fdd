#pragma once

#include "runtime/base/shared_tasks.hpp"
#include "runtime/frames/frame_store.hpp"
#include "runtime/operators/operator.hpp"

#include <map>

namespace volley {

class ranking;

class query_resources {
public:
  query_resources(query_plan plan, std::shared_ptr<segment_cache> segments);

  const query_plan& plan() const { return plan_; }
  segment_cache& segments() const { return *segments_; }
  size_t frame_bytes() const { return frame_bytes_; }
  bool always_spill() const { return always_spill_; }

  /// One of the plan's rankings, kept for as long as the query runs. Thread-safe.
  ranking& find_ranking(uint32_t number);

private:
  query_plan plan_;
  std::shared_ptr<segment_cache> segments_;
  size_t frame_bytes_;
  bool always_spill_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<ranking>> rankings_;
};

/// What the operators of one stage are made from, on one worker. It outlives them.
struct stage_context {
  query_resources& query;
  uint32_t number = 0;
  stage_placement placement;
  /// The partitions complete these together before any reads a row.
  shared_tasks preparation;
  /// The frames of `shared` inputs, by stage. They are there only while the factories are made.
  std::map<uint32_t, frame_store> shared_inputs;

  schema::Stage::Reader plan() const { return query.plan().stage(number); }
  std::vector<frame> frames_of(uint32_t stage) const;
};

} // namespace volley
