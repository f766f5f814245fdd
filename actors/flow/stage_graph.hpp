#pragma once

#include "runtime/execution/execution.hpp"
#include "sql/query_settings.hpp"

namespace volley {

struct stage_size {
  uint32_t workers = 1;    ///< The first so many of the query's workers.
  uint32_t partitions = 1; ///< On each of them.

  uint32_t total_partitions() const { return workers * partitions; }
};

/// Decides how many workers and partitions run each stage.
std::vector<stage_size> size_stages(const query_plan& plan, const query_settings& settings,
                                    uint32_t live_workers, uint32_t threads_per_worker);

/// Which receivers of an edge get a frame.
enum class routing : uint8_t { any, all, by_destination };

/// The way from a stage to one of its readers.
struct stage_edge {
  uint32_t writer = 0;
  uint32_t reader = 0; ///< One past the last stage stands for the controller.
  input_mode mode = input_mode::streamed;
  routing route = routing::any;
  /// The reader's partitions, or for a `shared` input its workers.
  uint32_t receivers = 1;
};

/// A plan's stages with their sizes and edges. The controller and each worker derive the same one.
class stage_graph {
public:
  /// `worker_names` decide who scans what. Any beyond those that the stages need are ignored.
  stage_graph(query_plan plan, std::vector<stage_size> sizes, std::vector<std::string> worker_names);

  const query_plan& plan() const { return plan_; }
  uint32_t stage_count() const { return sizes_.size(); }
  uint32_t last_stage() const { return stage_count() - 1; }
  const stage_size& size_of(uint32_t stage) const { return sizes_.at(stage); }
  /// How many workers take part.
  uint32_t worker_count() const;
  stage_placement placement(uint32_t stage, uint32_t worker_index) const;
  /// The segments that a worker will open.
  std::vector<std::string> files_read_by(uint32_t worker_index) const;

  const stage_edge& edge(uint32_t number) const { return edges_.at(number); }
  /// From the last stage to the controller.
  uint32_t result_edge() const { return edges_.size() - 1; }
  /// Edge numbers. Build sides come first.
  const std::vector<uint32_t>& edges_into(uint32_t stage) const { return edges_into_.at(stage); }
  const std::vector<uint32_t>& edges_from(uint32_t stage) const { return edges_from_.at(stage); }

  /// The credit of each of an edge's channels. Between workers it is cut so that all the edge's channels from
  /// one to another hold a few times `wanted_bytes`, since control messages queue behind them on the wire.
  uint64_t channel_credit_bytes(uint32_t edge_number, uint64_t wanted_bytes) const;

  /// How many channels lead to each of a stage's workers.
  uint32_t channels_into_worker(uint32_t stage) const { return count_channels(stage, true); }
  /// How many channels lead to each of a stage's partitions.
  uint32_t channels_into_partition(uint32_t stage) const { return count_channels(stage, false); }

private:
  void add_edge(uint32_t reader, const stage_input& input);
  uint32_t count_channels(uint32_t stage, bool shared) const;

  query_plan plan_;
  std::vector<stage_size> sizes_;
  std::vector<std::string> worker_names_;
  std::vector<stage_edge> edges_;
  std::vector<std::vector<uint32_t>> edges_into_;
  std::vector<std::vector<uint32_t>> edges_from_;
};

} // namespace volley
