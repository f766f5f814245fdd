#include "actors/flow/stage_schedule.hpp"

#include <algorithm>

namespace volley {

stage_schedule::stage_schedule(const stage_graph& graph, uint32_t max_concurrent_stages)
    : graph_{graph}, limit_{max_concurrent_stages}, phases_(graph.stage_count(), stage_phase::waiting),
      readers_left_(graph.stage_count()) {
  VOLLEY_ASSERT(limit_ >= 1);
  for (uint32_t stage = 0; stage < graph_.stage_count(); ++stage)
    readers_left_[stage] = graph_.edges_from(stage).size();
  std::vector<bool> added(graph_.stage_count());
  add_to_order(graph_.last_stage(), added);
}

std::optional<uint32_t> stage_schedule::start_next() {
  if (running_ >= limit_)
    return std::nullopt;
  const std::vector<bool> wanted = find_wanted();
  for (const uint32_t stage : order_) {
    if (phases_[stage] == stage_phase::waiting && wanted[stage] && has_shared_inputs(stage) &&
        has_started_inputs(stage)) {
      phases_[stage] = stage_phase::running;
      peak_running_ = std::max(peak_running_, ++running_);
      return stage;
    }
  }
  return std::nullopt;
}

std::vector<uint32_t> stage_schedule::finish(uint32_t stage, bool left_input_unread) {
  std::vector<uint32_t> dropped;
  if (phases_.at(stage) == stage_phase::running) {
    end(stage, stage_phase::finished);
    if (left_input_unread)
      drop_inputs(stage, dropped);
  }
  return dropped;
}

bool stage_schedule::is_complete() const {
  return running_ == 0 && phases_.back() == stage_phase::finished;
}

void stage_schedule::add_to_order(uint32_t stage, std::vector<bool>& added) {
  if (added[stage])
    return;
  added[stage] = true;
  for (const uint32_t edge : graph_.edges_into(stage))
    add_to_order(graph_.edge(edge).writer, added);
  order_.push_back(stage);
}

bool stage_schedule::has_shared_inputs(uint32_t stage) const {
  return std::ranges::all_of(graph_.edges_into(stage), [this](uint32_t number) {
    const stage_edge& edge = graph_.edge(number);
    return edge.mode != input_mode::shared || phases_[edge.writer] == stage_phase::finished;
  });
}

bool stage_schedule::has_started_inputs(uint32_t stage) const {
  return std::ranges::none_of(graph_.edges_into(stage), [this](uint32_t number) {
    return phases_[graph_.edge(number).writer] == stage_phase::waiting;
  });
}

/// A stage's other inputs are wanted only once its build sides are done; before that they could only be held.
std::vector<bool> stage_schedule::find_wanted() const {
  std::vector<bool> wanted(graph_.stage_count());
  wanted.back() = true;
  for (uint32_t stage = graph_.stage_count(); stage-- > 0;) {
    if (!wanted[stage] || is_over(stage))
      continue;
    const bool is_built = has_shared_inputs(stage);
    for (const uint32_t number : graph_.edges_into(stage))
      if (is_built || graph_.edge(number).mode == input_mode::shared)
        wanted[graph_.edge(number).writer] = true;
  }
  return wanted;
}

bool stage_schedule::is_over(uint32_t stage) const {
  return phases_[stage] != stage_phase::waiting && phases_[stage] != stage_phase::running;
}

void stage_schedule::end(uint32_t stage, stage_phase last_phase) {
  if (phases_[stage] == stage_phase::running)
    --running_;
  phases_[stage] = last_phase;
}

void stage_schedule::drop_inputs(uint32_t stage, std::vector<uint32_t>& dropped) {
  for (const uint32_t number : graph_.edges_into(stage)) {
    dropped.push_back(number);
    const uint32_t writer = graph_.edge(number).writer;
    if (--readers_left_[writer] == 0 && !is_over(writer)) {
      end(writer, stage_phase::stopped);
      drop_inputs(writer, dropped);
    }
  }
}

} // namespace volley
