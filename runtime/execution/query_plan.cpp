#include "runtime/execution/query_plan.hpp"

#include "runtime/base/error.hpp"
#include "runtime/frames/message.hpp"
#include "runtime/memory/buffer.hpp"

#include <set>

namespace volley {
namespace {

void add_source_inputs(schema::Source::Reader source, std::vector<stage_input>& inputs) {
  switch (source.which()) {
  case schema::Source::STREAM:
    for (const uint32_t stage : source.getStream())
      inputs.push_back({stage, input_mode::streamed});
    break;
  case schema::Source::GROUPS:
    inputs.push_back({source.getGroups(), input_mode::collected});
    break;
  case schema::Source::JOIN:
    inputs.push_back({source.getJoin().getBuildStage(), input_mode::collected});
    inputs.push_back({source.getJoin().getProbeStage(), input_mode::collected});
    break;
  case schema::Source::WINDOW:
    inputs.push_back({source.getWindow().getStage(), input_mode::collected});
    break;
  case schema::Source::SORTED:
    inputs.push_back({source.getSorted().getStage(), source.getSorted().getRowsPerSegment() > 0
                                                         ? input_mode::streamed
                                                         : input_mode::shared});
    break;
  default:
    break;
  }
}

std::set<uint32_t> rankings_used_by(schema::Stage::Reader stage) {
  std::set<uint32_t> rankings;
  if (stage.getSource().isTable())
    for (const auto scanned : stage.getSource().getTable().getColumns())
      if (scanned.getRanking() >= 0)
        rankings.insert(scanned.getRanking());
  for (const auto step : stage.getSteps())
    if (step.isDecode())
      rankings.insert(step.getDecode().getRanking());
  if (stage.getOutput().isAggregate())
    for (const auto key : stage.getOutput().getAggregate().getKeys())
      if (key.getBounds().isRanksOf())
        rankings.insert(key.getBounds().getRanksOf());
  return rankings;
}

} // namespace

query_plan::query_plan(capnp::MessageBuilder& message)
    : query_plan{flatten_message(message.getSegmentsForOutput()).span()} {}

query_plan::query_plan(std::span<const char> message) : bytes_{buffer<char>{message}.share()} {
  auto reader = open_message(bytes_.span());
  root_ = reader->getRoot<schema::QueryPlan>();
  reader_ = std::move(reader);
}

std::vector<stage_input> query_plan::inputs_of(uint32_t number) const {
  const auto reader = stage(number);
  std::set<uint32_t> awaited;
  for (const auto step : reader.getSteps())
    if (step.isProbe())
      awaited.insert(step.getProbe().getBuildStage());
  std::set<uint32_t> rankings = rankings_used_by(reader);
  for (uint32_t earlier = 0; earlier < number && !rankings.empty(); ++earlier) {
    const auto source = stage(earlier).getSource();
    if (source.isRanking() && rankings.erase(source.getRanking()) > 0)
      awaited.insert(earlier);
  }

  std::vector<stage_input> inputs;
  inputs.reserve(awaited.size());
  for (const uint32_t earlier : awaited)
    inputs.push_back({earlier, input_mode::shared});
  add_source_inputs(reader.getSource(), inputs);
  for (const stage_input& input : inputs)
    VOLLEY_ASSERT(input.stage < number);
  return inputs;
}

} // namespace volley
