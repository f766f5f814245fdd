#pragma once

#include "actors/flow/incoming_channels.hpp"
#include "actors/flow/result_queue.hpp"
#include "actors/flow/stage_schedule.hpp"
#include "actors/node/node_context.hpp"
#include "runtime/storage/table.hpp"

#include <set>

namespace volley {

/// One try at running a plan on a fixed set of workers: their slots, the stage actors and the result. It is
/// part of a controller, which gives it the messages that bear its id.
class query_attempt {
public:
  /// Uses as many of `candidates` as the plan needs, and queues for their slots.
  query_attempt(controller_actor::pointer self, const query_plan& plan, const query_settings& settings,
                slot_ticket ticket, std::vector<worker_entry> candidates);
  query_attempt(const query_attempt&) = delete;
  query_attempt& operator=(const query_attempt&) = delete;
  ~query_attempt();

  uint64_t id() const { return id_; }

  void on_slot_news(schema::SlotNews::Reader news);
  void on_stage_started(const stage_started& started);
  void on_stage_progress(const stage_progress& progress);
  void on_frame(schema::ChannelPlace::Reader place, const frame& content, partition_actor writer);
  void on_channel_end(schema::ChannelPlace::Reader place);
  void on_closed(uint32_t worker_index) { open_workers_.erase(worker_index); }
  /// The name of the worker that is gone, if it is one of this attempt's.
  std::optional<std::string> on_down(const caf::actor_addr& gone);

  /// The next frame that the client has credit for.
  std::optional<frame> next_result();
  void consume_result();
  /// What an ingestion has written.
  const std::vector<segment_summary>& segments() const { return segments_; }
  uint64_t rows_exported() const { return rows_exported_; }

  bool has_all_slots() const { return slots_held_ == workers_.size(); }
  bool keeps_others_waiting() const { return !contended_workers_.empty(); }
  bool is_held_up_by_client() const;
  bool is_complete() const {
    return schedule_.is_complete() && result_channels_.have_ended() && results_.is_complete();
  }
  /// Whether every worker has confirmed an ingestion's `close`, or is gone.
  bool is_closed() const { return open_workers_.empty(); }

  void poll();
  /// Spills, and gives up the workers' slots.
  void suspend();
  void resume() { take_next_slot(); }
  /// Ends the stages. An ingestion's segments are made durable if `keep_segments`.
  void close(bool keep_segments = false);

  /// Brings the stages and the counters of a report up to date.
  void describe(query_report& report) const;
  void mark_failed(uint32_t stage) { failed_stage_ = stage; }

private:
  void take_next_slot();
  void open_on(uint32_t worker_index);
  void order(uint32_t worker_index, schema::QueryOrder::Action action);
  void start_stages();
  void order_edge(uint32_t edge, const actor_list& receivers);
  void return_credit();

  controller_actor::pointer self_;
  uint64_t id_;
  slot_ticket ticket_;
  uint64_t channel_credit_bytes_;
  stage_graph graph_;
  stage_schedule schedule_;
  std::vector<worker_entry> workers_;
  std::vector<uint32_t> slot_order_; ///< Indexes of `workers_`, in the order that all brokers follow.
  size_t slots_held_ = 0;
  std::set<uint32_t> open_workers_;
  std::set<uint32_t> contended_workers_;

  std::vector<stage_actor> stages_; ///< Null until started.
  std::vector<stage_report> stage_reports_;
  std::set<uint32_t> dropped_edges_;
  std::optional<uint32_t> failed_stage_;
  std::optional<schema::QueryOrder::Action> closing_;

  incoming_channels result_channels_;
  result_queue results_;
  std::vector<partition_actor> result_writers_;
  std::vector<segment_summary> segments_;
  uint64_t rows_exported_ = 0;
};

/// A plan's stages as they are before any has started.
std::vector<stage_report> describe_stages(const query_plan& plan);

} // namespace volley
