#include "runtime/operators/scan_hints.hpp"

namespace volley {
namespace {

/// The position before a step of a column that it passes on unchanged, row for row.
std::optional<uint32_t> position_before(schema::Step::Reader step, uint32_t position) {
  const auto passed_on = [position](capnp::List<uint32_t>::Reader output) {
    return position < output.size() ? std::optional{output[position]} : std::nullopt;
  };
  switch (step.which()) {
  case schema::Step::FILTER:
    return position;
  case schema::Step::PROJECT: {
    const auto output = step.getProject()[position];
    return output.isColumn() ? std::optional{output.getColumn()} : std::nullopt;
  }
  case schema::Step::EXPLODE:
    return passed_on(step.getExplode().getOutput());
  case schema::Step::PROBE:
    return passed_on(step.getProbe().getJoin().getProbeOutput());
  case schema::Step::DECODE:
    return step.getDecode().getColumn() == position ? std::nullopt : std::optional{position};
  default:
    return std::nullopt;
  }
}

} // namespace

std::optional<uint32_t> find_scanned_column(schema::Stage::Reader stage, uint32_t steps, uint32_t position) {
  std::optional<uint32_t> found = stage.getSource().isTable() ? std::optional{position} : std::nullopt;
  while (found && steps > 0)
    found = position_before(stage.getSteps()[--steps], *found);
  return found;
}

} // namespace volley
