#include "runtime/operators/stage_context.hpp"

#include "runtime/storage/segment_cache.hpp"

namespace volley {

query_resources::query_resources(query_plan plan, std::shared_ptr<segment_cache> segments)
    : plan_{std::move(plan)}, segments_{std::move(segments)}, frame_bytes_{plan_.root().getFrameBytes()},
      always_spill_{plan_.root().getAlwaysSpill()}, rankings_{plan_.root().getRankings().size()} {}

ranking& query_resources::find_ranking(uint32_t number) {
  const std::scoped_lock lock{mutex_};
  std::shared_ptr<ranking>& found = rankings_.at(number);
  if (!found)
    found = segments_->find_ranking(plan_.root().getRankings()[number]);
  return *found;
}

std::vector<frame> stage_context::frames_of(uint32_t stage) const {
  const auto found = shared_inputs.find(stage);
  if (found == shared_inputs.end())
    return {};
  return {found->second.frames().begin(), found->second.frames().end()};
}

} // namespace volley
