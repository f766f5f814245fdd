#include "actors/flow/stage_graph.hpp"

#include "actors/flow/segment_sharing.hpp"
#include "runtime/base/error.hpp"
#include "runtime/columns/serialization.hpp"

#include <algorithm>
#include <set>

namespace volley {
namespace {

/// Below this, waking a second thread costs more than it saves.
constexpr double least_rows_to_split = 20'000;

bool is_leaf(schema::Stage::Reader stage) {
  const auto source = stage.getSource();
  return source.isTable() || source.isExternal() || source.isValues() || source.isRanking();
}

uint32_t count_partitions(schema::Stage::Reader stage, const query_settings& settings, uint32_t threads) {
  if (stage.getSinglePartition())
    return 1;
  return settings.partitions_per_worker.value_or(stage.getEstimatedRows() < least_rows_to_split ? 1
                                                                                                : threads);
}

uint32_t count_workers(schema::Stage::Reader stage, const query_settings& settings, uint32_t live_workers) {
  if (stage.getSinglePartition() || needs_one_worker(stage) || needs_every_worker(stage))
    return 1;
  if (is_leaf(stage))
    return live_workers;
  return std::min(live_workers, settings.max_non_leaf_workers.value_or(live_workers));
}

uint32_t most_workers(std::span<const stage_size> sizes) {
  return std::ranges::max(sizes, {}, &stage_size::workers).workers;
}

} // namespace

std::vector<stage_size> size_stages(const query_plan& plan, const query_settings& settings,
                                    uint32_t live_workers, uint32_t threads_per_worker) {
  VOLLEY_ASSERT(plan.stage_count() > 0 && live_workers > 0);
  std::vector<stage_size> sizes;
  for (const auto stage : plan.root().getStages())
    sizes.push_back({.workers = count_workers(stage, settings, live_workers),
                     .partitions = count_partitions(stage, settings, threads_per_worker)});
  const uint32_t taking_part = most_workers(sizes);
  for (uint32_t stage = 0; stage < plan.stage_count(); ++stage)
    if (needs_every_worker(plan.stage(stage)))
      sizes[stage].workers = taking_part;
  return sizes;
}

stage_graph::stage_graph(query_plan plan, std::vector<stage_size> sizes,
                         std::vector<std::string> worker_names)
    : plan_{std::move(plan)}, sizes_{std::move(sizes)}, worker_names_{std::move(worker_names)},
      edges_into_(sizes_.size()), edges_from_(sizes_.size()) {
  VOLLEY_ASSERT(!sizes_.empty() && sizes_.size() == plan_.stage_count());
  for (uint32_t stage = 0; stage < stage_count(); ++stage)
    for (const stage_input& input : plan_.inputs_of(stage))
      add_edge(stage, input);
  edges_from_.back().push_back(edges_.size());
  edges_.push_back({.writer = last_stage(), .reader = stage_count()});
}

uint32_t stage_graph::worker_count() const {
  return most_workers(sizes_);
}

stage_placement stage_graph::placement(uint32_t stage, uint32_t worker_index) const {
  stage_placement placed{.worker_index = worker_index,
                         .worker_count = size_of(stage).workers,
                         .partitions = size_of(stage).partitions};
  for (const uint32_t number : edges_from(stage))
    if (edge(number).route == routing::by_destination)
      placed.reader_partitions = edge(number).receivers;
  if (const auto source = plan_.stage(stage).getSource();
      source.isTable() && worker_index < placed.worker_count)
    placed.segments = std::move(
        share_segments(source.getTable(), std::span{worker_names_}.first(placed.worker_count))[worker_index]);
  return placed;
}

std::vector<std::string> stage_graph::files_read_by(uint32_t worker_index) const {
  std::set<std::string_view> files;
  for (uint32_t stage = 0; stage < stage_count(); ++stage)
    for (const segment_share& share : placement(stage, worker_index).segments)
      files.insert(view_of(plan_.stage(stage).getSource().getTable().getSegments()[share.number].getFile()));
  for (const auto ranking : plan_.root().getRankings())
    for (const auto column : ranking.getSources())
      for (const auto file : column.getFiles())
        files.insert(view_of(file));
  return {files.begin(), files.end()};
}

uint64_t stage_graph::channel_credit_bytes(uint32_t edge_number, uint64_t wanted_bytes) const {
  constexpr uint64_t full_channels_per_peer = 4;
  if (worker_count() == 1)
    return wanted_bytes;
  const stage_edge& way = edge(edge_number);
  const bool reaches_partitions = edge_number != result_edge() && way.mode != input_mode::shared;
  const uint64_t channels =
      uint64_t{size_of(way.writer).partitions} * (reaches_partitions ? size_of(way.reader).partitions : 1);
  return std::min(wanted_bytes, wanted_bytes * full_channels_per_peer / channels);
}

void stage_graph::add_edge(uint32_t reader, const stage_input& input) {
  stage_edge added{.writer = input.stage,
                   .reader = reader,
                   .mode = input.mode,
                   .receivers = size_of(reader).total_partitions()};
  if (input.mode == input_mode::shared) {
    added.route = routing::all;
    added.receivers = size_of(reader).workers;
  } else if (input.mode == input_mode::collected) {
    // The writer cuts its frames for one number of destinations.
    VOLLEY_ASSERT(edges_from(input.stage).empty());
    added.route = routing::by_destination;
  }
  edges_into_[reader].push_back(edges_.size());
  edges_from_[input.stage].push_back(edges_.size());
  edges_.push_back(added);
}

uint32_t stage_graph::count_channels(uint32_t stage, bool shared) const {
  uint32_t channels = 0;
  for (const uint32_t number : edges_into(stage))
    if ((edge(number).mode == input_mode::shared) == shared)
      channels += size_of(edge(number).writer).total_partitions();
  return channels;
}

} // namespace volley
