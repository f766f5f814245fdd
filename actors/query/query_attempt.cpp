#include "actors/query/query_attempt.hpp"

#include "actors/query/stage.hpp"
#include "runtime/catalog/stamps.hpp"
#include "runtime/columns/serialization.hpp"

#include <numeric>

namespace volley {
namespace {

using order_action = schema::QueryOrder::Action;

/// Brokers count from random starts, so their numbers do not meet on a worker.
uint64_t next_attempt_id() {
  static std::atomic<uint64_t> next = std::hash<std::string>{}(make_unique_id());
  return next++;
}

stage_graph lay_out(const query_plan& plan, const query_settings& settings,
                    std::span<const worker_entry> candidates) {
  uint32_t threads = 1;
  std::vector<std::string> names;
  for (const worker_entry& worker : candidates) {
    threads = std::max(threads, worker.threads);
    names.push_back(worker.name);
  }
  return {plan, size_stages(plan, settings, candidates.size(), threads), std::move(names)};
}

bool is_ordered(schema::Output::Reader output) {
  return output.isResult() && output.getResult().getOrdered();
}

bool has_ended(stage_phase phase) {
  return phase != stage_phase::waiting && phase != stage_phase::running;
}

} // namespace

std::vector<stage_report> describe_stages(const query_plan& plan) {
  std::vector<stage_report> stages(plan.stage_count());
  for (uint32_t stage = 0; stage < stages.size(); ++stage) {
    stages[stage].description = view_of(plan.stage(stage).getDescription());
    for (const stage_input& input : plan.inputs_of(stage))
      stages[stage].inputs.push_back(input.stage);
  }
  return stages;
}

query_attempt::query_attempt(controller_actor::pointer self, const query_plan& plan,
                             const query_settings& settings, slot_ticket ticket,
                             std::vector<worker_entry> candidates)
    : self_{self}, id_{next_attempt_id()}, ticket_{std::move(ticket)},
      channel_credit_bytes_{settings.channel_credit_bytes}, graph_{lay_out(plan, settings, candidates)},
      schedule_{graph_, settings.max_concurrent_stages}, workers_{std::move(candidates)},
      slot_order_(graph_.worker_count()), stages_(graph_.stage_count()),
      stage_reports_{describe_stages(plan)},
      result_channels_{graph_.size_of(graph_.last_stage()).total_partitions()},
      results_{graph_.size_of(graph_.last_stage()).total_partitions(),
               is_ordered(plan.stage(graph_.last_stage()).getOutput()), channel_credit_bytes_},
      result_writers_(graph_.size_of(graph_.last_stage()).total_partitions()) {
  workers_.resize(graph_.worker_count());
  std::iota(slot_order_.begin(), slot_order_.end(), 0);
  std::ranges::sort(slot_order_, {},
                    [this](uint32_t index) { return std::string_view{workers_[index].name}; });
  for (uint32_t stage = 0; stage < graph_.stage_count(); ++stage) {
    stage_reports_[stage].workers = graph_.size_of(stage).workers;
    stage_reports_[stage].partitions = graph_.size_of(stage).total_partitions();
  }
  for (const worker_entry& worker : workers_)
    if (worker.actor.node() != self_->node())
      self_->monitor(worker.actor);
  take_next_slot();
}

query_attempt::~query_attempt() {
  for (const worker_entry& worker : workers_)
    if (worker.actor.node() != self_->node())
      self_->demonitor(worker.actor.address());
}

void query_attempt::on_slot_news(schema::SlotNews::Reader news) {
  if (news.getEvent() == slot_event::CONTENDED)
    contended_workers_.insert(news.getWorkerIndex());
  else
    contended_workers_.erase(news.getWorkerIndex());
  if (news.getEvent() != slot_event::GRANTED || closing_)
    return;
  ++slots_held_;
  if (has_all_slots())
    start_stages();
  else
    take_next_slot();
}

void query_attempt::on_stage_started(const stage_started& started) {
  for (const uint32_t edge : graph_.edges_into(started.stage))
    if (graph_.edge(edge).mode != input_mode::shared && !dropped_edges_.contains(edge))
      order_edge(edge, started.partitions);
}

void query_attempt::on_stage_progress(const stage_progress& progress) {
  stage_reports_.at(progress.stage).set_actors(progress.partitions);
  if (!progress.is_finished || schedule_.phase(progress.stage) != stage_phase::running)
    return;
  for (const uint32_t edge : schedule_.finish(progress.stage, progress.left_input_unread)) {
    dropped_edges_.insert(edge);
    order_edge(edge, {});
  }
  for (uint32_t stage = 0; stage <= progress.stage; ++stage)
    if (stage_report& report = stage_reports_[stage]; has_ended(schedule_.phase(stage)) && !report.end_time)
      report.end_time = current_millis();
  start_stages();
}

void query_attempt::on_frame(schema::ChannelPlace::Reader place, const frame& content,
                             partition_actor writer) {
  result_channels_.count_frame(place);
  if (ticket_.is_ingestion) {
    const shared_array<char> summary = content.text();
    if (graph_.plan().stage(graph_.last_stage()).getOutput().isFiles())
      rows_exported_ += content.rows();
    else
      segments_.push_back(parse_segment_summary({summary.data(), summary.size()}));
    self_->send(writer, make_credit(graph_.result_edge(), 0, content.size_bytes()));
    return;
  }
  result_writers_.at(place.getWriter()) = std::move(writer);
  results_.push(place.getWriter(), content);
}

void query_attempt::on_channel_end(schema::ChannelPlace::Reader place) {
  result_channels_.end(place);
  results_.end(place.getWriter());
}

std::optional<std::string> query_attempt::on_down(const caf::actor_addr& gone) {
  for (uint32_t index = 0; index < workers_.size(); ++index) {
    if (workers_[index].actor.address() != gone)
      continue;
    const bool was_open = open_workers_.erase(index) > 0;
    if (was_open || !closing_)
      return workers_[index].name;
  }
  return std::nullopt;
}

std::optional<frame> query_attempt::next_result() {
  std::optional<frame> next = results_.pop();
  return_credit();
  return next;
}

void query_attempt::consume_result() {
  results_.consume();
  return_credit();
}

bool query_attempt::is_held_up_by_client() const {
  const auto holds_output = [](const partition_report& actor) { return actor.held_bytes > 0; };
  return results_.has_unconsumed() &&
         (results_.has_frames() || std::ranges::any_of(stage_reports_.back().actors, holds_output));
}

void query_attempt::poll() {
  // A stage that has finished is still of interest while it holds output.
  const auto is_active = [](const partition_report& actor) {
    return actor.held_bytes > 0 || actor.unacknowledged_bytes > 0;
  };
  for (uint32_t stage = 0; stage < stages_.size(); ++stage)
    if (schedule_.phase(stage) == stage_phase::running ||
        std::ranges::any_of(stage_reports_[stage].actors, is_active))
      self_->send(stages_[stage], poll_atom::value);
}

void query_attempt::suspend() {
  VOLLEY_ASSERT(has_all_slots());
  slots_held_ = 0;
  for (const uint32_t index : slot_order_)
    order(index, order_action::SUSPEND);
  results_.spill();
  for (stage_report& stage : stage_reports_)
    for (partition_report& actor : stage.actors)
      if (actor.activity != partition_activity::finished)
        actor.activity = partition_activity::suspended;
}

void query_attempt::close(bool keep_segments) {
  if (closing_)
    return;
  const order_action of_ingestion = keep_segments ? order_action::STORE : order_action::DISCARD;
  closing_ = ticket_.is_ingestion ? of_ingestion : order_action::CLOSE;
  for (const uint32_t index : open_workers_)
    order(index, *closing_);
  for (stage_actor& stage : stages_)
    if (stage)
      self_->send_exit(std::exchange(stage, nullptr), caf::exit_reason::user_shutdown);
}

void query_attempt::describe(query_report& report) const {
  report.stages = stage_reports_;
  report.peak_concurrent_stages = schedule_.peak_running();
  report.source_rows = 0;
  for (uint32_t number = 0; number < report.stages.size(); ++number) {
    stage_report& stage = report.stages[number];
    stage.phase = schedule_.phase(number);
    if (closing_ && stage.phase == stage_phase::running) {
      stage.phase = number == failed_stage_ ? stage_phase::failed : stage_phase::stopped;
      stage.end_time = current_millis();
    }
    if (closing_) // Nothing is in flight any more.
      for (partition_report& actor : stage.actors)
        actor.unacknowledged_bytes = actor.held_bytes = actor.mailbox_depth = 0;
    const auto source = graph_.plan().stage(number).getSource();
    if (source.isTable() || source.isExternal())
      report.source_rows += stage.rows_read;
  }
}

void query_attempt::take_next_slot() {
  const uint32_t index = slot_order_.at(slots_held_);
  if (open_workers_.insert(index).second)
    open_on(index);
  else
    order(index, order_action::RESUME);
}

void query_attempt::open_on(uint32_t worker_index) {
  draft<schema::OpenQuery> request;
  request->setQuery(id_);
  request->setIngestion(ticket_.is_ingestion);
  request->setMerge(ticket_.is_merge);
  request->setPriority(ticket_.priority);
  request->setLane(as_text(ticket_.lane));
  request->setChannelCreditBytes(channel_credit_bytes_);
  request->setWorkerIndex(worker_index);
  auto sizes = request->initStages(graph_.stage_count());
  for (uint32_t stage = 0; stage < graph_.stage_count(); ++stage) {
    sizes[stage].setWorkers(graph_.size_of(stage).workers);
    sizes[stage].setPartitions(graph_.size_of(stage).partitions);
  }
  actor_list actors;
  auto listed = request->initWorkers(workers_.size());
  for (uint32_t index = 0; index < workers_.size(); ++index) {
    listed[index].setName(as_text(workers_[index].name));
    listed[index].setNode(as_text(workers_[index].node));
    actors.actors.push_back(untyped(workers_[index].actor));
  }
  self_->send(workers_[worker_index].actor, request.seal(), graph_.plan(), std::move(actors));
}

void query_attempt::order(uint32_t worker_index, order_action action) {
  draft<schema::QueryOrder> message;
  message->setQuery(id_);
  message->setWorkerIndex(worker_index);
  message->setAction(action);
  self_->send(workers_[worker_index].actor, message.seal());
}

void query_attempt::start_stages() {
  if (!has_all_slots() || closing_)
    return;
  while (const std::optional<uint32_t> stage = schedule_.start_next()) {
    stage_setup setup{
        .query = id_, .stage = *stage, .partitions_per_worker = graph_.size_of(*stage).partitions};
    for (const worker_entry& worker : std::span{workers_}.first(graph_.size_of(*stage).workers))
      setup.workers.push_back(worker.actor);
    stages_[*stage] = spawn_stage(self_, std::move(setup));
    stage_reports_[*stage].start_time = current_millis();
    for (const uint32_t edge : graph_.edges_from(*stage))
      if (dropped_edges_.contains(edge))
        order_edge(edge, {});
  }
}

void query_attempt::order_edge(uint32_t edge, const actor_list& receivers) {
  draft<schema::EdgeOrder> message;
  message->setEdge(edge);
  self_->send(stages_[graph_.edge(edge).writer], message.seal(), receivers);
}

void query_attempt::return_credit() {
  for (const result_queue::receipt& due : results_.take_receipts())
    self_->send(result_writers_[due.writer], make_credit(graph_.result_edge(), 0, due.bytes));
}

} // namespace volley
