#include "runtime/exchange/shuffle_sink.hpp"

#include "runtime/columns/serialization.hpp"
#include "runtime/exchange/shuffle_writer.hpp"
#include "runtime/hashing/hash.hpp"
#include "runtime/joins/join_plan.hpp"

namespace volley {
namespace {

class shuffle_sink final : public row_sink {
public:
  shuffle_sink(join_side side, shuffle_writer writer) : side_{std::move(side)}, writer_{std::move(writer)} {}

  void add(const batch& rows) override {
    writer_.add_hashed(rows, hash_rows(side_.keys_of(rows), rows.rows).span());
  }

  bool finish() override {
    writer_.flush();
    return true;
  }

private:
  join_side side_;
  shuffle_writer writer_;
};

/// A join hashes a multi-value key as its one value, so the keys' types come from the join that reads them.
join_side side_of(const stage_context& stage, schema::Output::Shuffle::Reader plan) {
  for (const auto reader : stage.query.plan().root().getStages()) {
    if (!reader.getSource().isJoin())
      continue;
    const auto join = reader.getSource().getJoin();
    if (join.getProbeStage() == stage.number)
      return join_plan{join.getJoin()}.probe;
    if (join.getBuildStage() == stage.number)
      return join_plan{join.getJoin()}.build;
  }
  return {.keys = read_all(plan.getKeys())};
}

} // namespace

sink_factory prepare_shuffle(stage_context& stage, schema::Output::Shuffle::Reader plan) {
  return [&stage, side = side_of(stage, plan), buckets = 1U << plan.getBucketBits()](uint32_t,
                                                                                     frame_queue& output) {
    return std::make_unique<shuffle_sink>(
        side, shuffle_writer{buckets, stage.placement.reader_partitions, stage.query.frame_bytes(), output});
  };
}

} // namespace volley
