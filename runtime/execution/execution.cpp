#include "runtime/execution/execution.hpp"

#include "runtime/base/error.hpp"
#include "runtime/exchange/shuffle_sink.hpp"
#include "runtime/execution/pipeline.hpp"
#include "runtime/grouping/aggregation.hpp"
#include "runtime/joins/join_operators.hpp"
#include "runtime/operators/sinks.hpp"
#include "runtime/operators/sources.hpp"
#include "runtime/operators/steps.hpp"
#include "runtime/sorting/sort_sink.hpp"
#include "runtime/sorting/sorted_merge.hpp"
#include "runtime/storage/segment_cache.hpp"
#include "runtime/windows/contenders.hpp"
#include "runtime/windows/window_source.hpp"

namespace volley {
namespace {

[[noreturn]] void refuse_operator() {
  throw query_error{error_category::unsupported, "The plan has an operator that this worker does not know."}
      .hint("Run the same version of Volley on every node.");
}

source_factory prepare_source(stage_context& stage, scan_hints hints) {
  const auto source = stage.plan().getSource();
  switch (source.which()) {
  case schema::Source::TABLE:
    return prepare_table_scan(stage, source.getTable(), std::move(hints));
  case schema::Source::EXTERNAL:
    return prepare_external_scan(stage, source.getExternal());
  case schema::Source::VALUES:
    return prepare_values(stage, source.getValues());
  case schema::Source::STREAM:
    return prepare_stream();
  case schema::Source::GROUPS:
    return prepare_final_aggregation(stage, source.getGroups());
  case schema::Source::JOIN:
    return prepare_partitioned_join(stage, source.getJoin());
  case schema::Source::SORTED:
    return prepare_sorted_merge(stage, source.getSorted());
  case schema::Source::WINDOW:
    return prepare_window(stage, source.getWindow());
  case schema::Source::RANKING:
    return prepare_ranking(stage, source.getRanking());
  default:
    refuse_operator();
  }
}

step_factory prepare_step(stage_context& stage, uint32_t number, scan_hints& hints) {
  const auto step = stage.plan().getSteps()[number];
  switch (step.which()) {
  case schema::Step::FILTER:
    return prepare_filter(step.getFilter());
  case schema::Step::PROJECT:
    return prepare_projection(step.getProject());
  case schema::Step::EXPLODE:
    return prepare_explode(step.getExplode());
  case schema::Step::PROBE:
    return prepare_probe(stage, number, hints);
  case schema::Step::LIMIT:
    return prepare_limit(step.getLimit());
  case schema::Step::CONTENDERS:
    return prepare_contenders(stage, step.getContenders());
  case schema::Step::DECODE:
    return prepare_decode(stage, step.getDecode());
  default:
    refuse_operator();
  }
}

sink_factory prepare_sink(stage_context& stage, scan_hints& hints) {
  const auto output = stage.plan().getOutput();
  switch (output.which()) {
  case schema::Output::SPREAD:
  case schema::Output::BROADCAST:
  case schema::Output::NONE:
    return prepare_frames(stage);
  case schema::Output::SHUFFLE:
    return prepare_shuffle(stage, output.getShuffle());
  case schema::Output::AGGREGATE:
    return prepare_partial_aggregation(stage, output.getAggregate());
  case schema::Output::SORT:
    return prepare_sort(stage, output.getSort(), hints);
  case schema::Output::RESULT:
    return prepare_result(stage, output.getResult());
  case schema::Output::FILES:
    return prepare_files(stage, output.getFiles());
  case schema::Output::SEGMENTS:
    return prepare_segments(stage, output.getSegments());
  default:
    refuse_operator();
  }
}

class local_stage final : public stage_run, public std::enable_shared_from_this<local_stage> {
public:
  local_stage(std::shared_ptr<query_resources> query, uint32_t number, stage_placement placement)
      : query_{std::move(query)}, context_{.query = *query_, .number = number, .placement = placement} {}

  void accept_shared(uint32_t from_stage, frame input) override {
    context_.shared_inputs.try_emplace(from_stage, query_->always_spill())
        .first->second.push(std::move(input));
  }

  std::unique_ptr<partition_run> make_partition(uint32_t index) override {
    {
      const std::scoped_lock lock{mutex_};
      if (!operators_.source)
        prepare_operators();
    }
    return make_pipeline(shared_from_this(), context_.preparation, operators_, index);
  }

private:
  void prepare_operators() {
    operator_factories prepared;
    scan_hints hints;
    for (uint32_t number = 0; number < context_.plan().getSteps().size(); ++number)
      prepared.steps.push_back(prepare_step(context_, number, hints));
    prepared.sink = prepare_sink(context_, hints);
    prepared.source = prepare_source(context_, std::move(hints));
    operators_ = std::move(prepared);
    context_.shared_inputs.clear();
  }

  std::shared_ptr<query_resources> query_;
  stage_context context_;
  std::mutex mutex_;
  operator_factories operators_;
};

} // namespace

std::shared_ptr<segment_cache> make_segment_cache(std::string folder) {
  return std::make_shared<segment_cache>(std::move(folder));
}

std::shared_ptr<query_resources> make_query_resources(query_plan plan,
                                                      std::shared_ptr<segment_cache> segments) {
  return std::make_shared<query_resources>(std::move(plan), std::move(segments));
}

bool needs_one_worker(schema::Stage::Reader stage) {
  return stage.getSinglePartition() || stage.getSource().isSorted() || stage.getSource().isValues();
}

bool needs_every_worker(schema::Stage::Reader stage) {
  return stage.getSource().isRanking();
}

std::shared_ptr<stage_run> make_stage_run(std::shared_ptr<query_resources> query, uint32_t stage,
                                          stage_placement placement) {
  return std::make_shared<local_stage>(std::move(query), stage, placement);
}

} // namespace volley
