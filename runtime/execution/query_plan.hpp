#pragma once

#include "runtime/memory/shared_array.hpp"
#include "schema/plan.capnp.h"

#include <vector>

namespace capnp {
class MessageBuilder;
}

namespace volley {

/// How a stage takes the frames of another.
enum class input_mode : uint8_t {
  /// A partition works through them as they come, so a slow partition slows the writer.
  streamed,
  /// A partition keeps them, spilling if need be, and starts when its input is complete.
  collected,
  /// The worker keeps one copy for all its partitions, and has all of them before any partition runs. This is
  /// a build side, a sort's runs, or a ranking, which has no frames.
  shared,
};

struct stage_input {
  uint32_t stage = 0;
  input_mode mode = input_mode::streamed;
};

/// A `QueryPlan` message. Copies share it, and any thread may read it.
class query_plan {
public:
  query_plan() = default;
  explicit query_plan(capnp::MessageBuilder& message);
  /// Reads what `bytes` gave.
  explicit query_plan(std::span<const char> message);

  const shared_array<char>& bytes() const { return bytes_; }
  schema::QueryPlan::Reader root() const { return root_; }
  uint32_t stage_count() const { return root_.getStages().size(); }
  schema::Stage::Reader stage(uint32_t number) const { return root_.getStages()[number]; }

  /// The stages that this one reads or waits for. A stage appears twice only if it is streamed twice.
  std::vector<stage_input> inputs_of(uint32_t number) const;

private:
  shared_array<char> bytes_;
  std::shared_ptr<const void> reader_;
  schema::QueryPlan::Reader root_;
};

} // namespace volley
