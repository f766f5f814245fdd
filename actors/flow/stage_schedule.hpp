#pragma once

#include "actors/flow/stage_graph.hpp"
#include "actors/query_report.hpp"

namespace volley {

/// Decides when each stage of a query starts and which are no longer needed.
///
/// A stage starts once its `shared` inputs have finished and its other inputs have started, so a running
/// stage never waits for one that lacks a place. Output for a reader that has not started is held. Together
/// these let any limit work for every plan.
class stage_schedule {
public:
  /// `graph` must outlive this.
  stage_schedule(const stage_graph& graph, uint32_t max_concurrent_stages);

  /// Marks a stage as running, if there is a place and one is ready.
  std::optional<uint32_t> start_next();

  /// Returns the edges that nobody reads any more. Stages that are left without readers are stopped.
  std::vector<uint32_t> finish(uint32_t stage, bool left_input_unread);

  stage_phase phase(uint32_t stage) const { return phases_.at(stage); }
  bool is_complete() const;
  uint32_t peak_running() const { return peak_running_; }

private:
  void add_to_order(uint32_t stage, std::vector<bool>& added);
  bool has_shared_inputs(uint32_t stage) const;
  bool has_started_inputs(uint32_t stage) const;
  std::vector<bool> find_wanted() const;
  bool is_over(uint32_t stage) const;
  void end(uint32_t stage, stage_phase last_phase);
  void drop_inputs(uint32_t stage, std::vector<uint32_t>& dropped);

  const stage_graph& graph_;
  uint32_t limit_;
  uint32_t running_ = 0;
  uint32_t peak_running_ = 0;
  std::vector<stage_phase> phases_;
  std::vector<size_t> readers_left_;
  /// Depth first, so that a reader follows its inputs closely and little is held.
  std::vector<uint32_t> order_;
};

} // namespace volley
