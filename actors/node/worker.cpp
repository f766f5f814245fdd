#include "actors/node/worker.hpp"

#include "actors/flow/incoming_channels.hpp"
#include "actors/query/partition.hpp"
#include "runtime/catalog/deep_storage.hpp"
#include "runtime/catalog/lease.hpp"
#include "runtime/columns/serialization.hpp"
#include "runtime/memory/memory_budget.hpp"
#include "runtime/storage/segment_cache.hpp"

namespace volley {
namespace {

using close_action = schema::QueryOrder::Action;

/// Freed pages are kept this long for the next query.
constexpr std::chrono::seconds idle_time_before_trim{10};

/// A stage on one worker, until its partitions are spawned.
struct pending_stage {
  incoming_channels shared_inputs;
  std::shared_ptr<stage_run> run;
  stage_actor requester;
};

struct open_query {
  busy_count::token busy;
  std::shared_ptr<const worker_query> known;
  slot_ticket ticket;
  std::vector<std::string> nodes; ///< Those that take part.
  std::shared_ptr<query_resources> resources;
  /// Keeps its segments on the local disk. No stage starts without it.
  std::shared_ptr<const void> local_files;
  std::vector<pending_stage> stages;
  std::vector<partition_actor> partitions;
  size_t live_partitions = 0;
  bool has_slot = false;
  bool is_fetching = false;
  std::optional<close_action> closing;
};

stage_graph read_graph(schema::OpenQuery::Reader request, const query_plan& plan) {
  std::vector<stage_size> sizes;
  for (const auto size : request.getStages())
    sizes.push_back({.workers = size.getWorkers(), .partitions = size.getPartitions()});
  std::vector<std::string> workers;
  for (const auto worker : request.getWorkers())
    workers.emplace_back(view_of(worker.getName()));
  return {plan, std::move(sizes), std::move(workers)};
}

class worker {
public:
  static constexpr const char* name = "worker";

  worker(worker_actor::pointer self, node_context* node)
      : self_{self}, node_{*node}, segments_{make_segment_cache(node_.storage->local_folder())},
        slots_{slot_pool{*node_.options.dart.worker_concurrent_queries, node_.options.lane_percent},
               slot_pool{node_.options.concurrent_ingestions}} {}

  worker_actor::behavior_type make_behavior() {
    self_->set_down_handler([this](caf::down_msg& down) { handler(this, &worker::on_down)(down.source); });
    return {handler(this, &worker::on_frame),      handler(this, &worker::on_channel_end),
            handler(this, &worker::on_open),       handler(this, &worker::on_order),
            handler(this, &worker::on_start),      handler(this, &worker::on_lost_node),
            handler(this, &worker::on_stop),       handler(this, &worker::on_tidy),
            handler(this, &worker::on_errand_done)};
  }

  void fail(const query_error& error) {
    node_.log("A worker failed to handle a message: " + error.describe());
  }

private:
  void on_open(const control<schema::OpenQuery>& request, const query_plan& plan, const actor_list& workers) {
    const uint64_t id = request->getQuery();
    const auto controller = sender_of<controller_actor>(self_);
    try {
      if (is_stopping_)
        throw stopping_error();
      open_query& query = queries_.emplace(id, prepare(*request, plan, workers, controller)).first->second;
      // A controller in this process always closes its queries.
      if (controller.node() != self_->node())
        self_->monitor(controller);
      queue_for_slot(query);
    } catch (...) {
      self_->send(controller, make_failure(id, std::nullopt, current_error()));
    }
  }

  open_query prepare(schema::OpenQuery::Reader request, const query_plan& plan, const actor_list& workers,
                     const controller_actor& controller) {
    const uint32_t index = request.getWorkerIndex();
    open_query query{.busy = node_.open_queries.enter(),
                     .known = std::make_shared<const worker_query>(worker_query{
                         .id = request.getQuery(),
                         .graph = read_graph(request, plan),
                         .channel_credit_bytes = request.getChannelCreditBytes(),
                         .worker_name = std::string{view_of(request.getWorkers()[index].getName())},
                         .worker_index = index,
                         .workers = workers,
                         .controller = controller}),
                     .ticket = {.is_ingestion = request.getIngestion(),
                                .is_merge = request.getMerge(),
                                .priority = request.getPriority(),
                                .lane = std::string{view_of(request.getLane())}},
                     .resources = make_query_resources(plan, segments_)};
    for (const auto other : request.getWorkers()) {
      const std::string& node = query.nodes.emplace_back(view_of(other.getNode()));
      // CAF would relay frames through a third node, whose loss nobody would notice.
      if (node != node_.name && !node_.view.load()->reaches(node))
        throw lost_worker_error(fmt::format("Node [{}] has no connection to node [{}].", node_.name, node));
    }
    for (uint32_t stage = 0; stage < plan.stage_count(); ++stage)
      query.stages.push_back(
          {.shared_inputs = incoming_channels{query.known->graph.channels_into_worker(stage)}});
    return query;
  }

  void on_order(const control<schema::QueryOrder>& order) {
    const auto found = queries_.find(order->getQuery());
    if (found == queries_.end()) {
      if (order->getAction() == close_action::DISCARD)
        confirm_closing(sender_of<controller_actor>(self_), order->getQuery(), order->getWorkerIndex());
      return;
    }
    open_query& query = found->second;
    if (query.closing)
      return;
    if (order->getAction() == close_action::SUSPEND) {
      for (const partition_actor& partition : query.partitions)
        self_->send(partition, suspend_atom::value);
      give_up_slot(query);
    } else if (order->getAction() == close_action::RESUME) {
      queue_for_slot(query);
    } else {
      close(query, order->getAction());
    }
  }

  void on_start(const control<schema::StartStage>& request) {
    for_query(request->getQuery(), [&](open_query& query) {
      query.stages.at(request->getStage()).requester = sender_of<stage_actor>(self_);
      start_if_ready(query, request->getStage());
    });
  }

  void on_frame(const control<schema::ChannelPlace>& place, const frame& content) {
    for_query(place->getQuery(), [&](open_query& query) {
      const stage_edge& edge = query.known->graph.edge(place->getEdge());
      query.stages[edge.reader].shared_inputs.count_frame(*place);
      run_of(query, edge.reader).accept_shared(edge.writer, content);
      self_->send(sender_of<partition_actor>(self_),
                  make_credit(place->getEdge(), place->getReceiver(), content.size_bytes()));
    });
  }

  void on_channel_end(const control<schema::ChannelPlace>& place) {
    for_query(place->getQuery(), [&](open_query& query) {
      const uint32_t stage = query.known->graph.edge(place->getEdge()).reader;
      query.stages[stage].shared_inputs.end(*place);
      start_if_ready(query, stage);
    });
  }

  void on_lost_node(const lost_node& lost) {
    for (const auto& [id, query] : queries_)
      if (!query.closing && std::ranges::count(query.nodes, lost.name) > 0)
        report(query, lost_worker_error(
                          fmt::format("Node [{}] lost its connection to node [{}].", node_.name, lost.name)));
  }

  void on_down(const caf::actor_addr& gone) {
    if (gone.node() == self_->node()) {
      open_query& query = queries_.at(query_of_partition_.extract(gone.id()).mapped());
      if (--query.live_partitions == 0 && query.closing)
        finish_closing(query);
      return;
    }
    const auto abandoned = std::ranges::find_if(queries_, [&](const auto& entry) {
      return !entry.second.closing && entry.second.known->controller.address() == gone;
    });
    if (abandoned != queries_.end())
      abandon(abandoned->second);
  }

  void on_stop(const stop_order& /*order*/) {
    is_stopping_ = true;
    for (auto next = queries_.begin(); next != queries_.end();)
      for_query((next++)->first, [&](open_query& query) {
        report(query, stopping_error());
        abandon(query);
      });
  }

  query_error stopping_error() const {
    return lost_worker_error(fmt::format("Node [{}] is shutting down.", node_.name));
  }

  void abandon(open_query& query) {
    close(query, query.ticket.is_ingestion ? close_action::DISCARD : close_action::CLOSE);
  }

  /// It goes on for as long as the segments that the last query replaced may take to be erased.
  void on_tidy(tidy_atom) {
    awaits_tidy_ = false;
    const auto quiet_time = std::chrono::steady_clock::now() - last_query_end_;
    if (queries_.empty() && quiet_time >= idle_time_before_trim)
      memory::release_unused();
    self_->send(node_.storage_actor, errand{[segments = segments_] { segments->close_erased(); }});
    if (quiet_time < std::chrono::milliseconds{node_.options.storage.erasure_grace_millis +
                                               (2 * node_.options.storage.lease_millis)})
      arrange_tidy();
  }

  void on_errand_done(const errand_done& done) { done.resume(); }

  /// Does nothing if the query is closed or closing. A fault fails that query alone.
  void for_query(uint64_t id, const std::function<void(open_query&)>& act) {
    const auto found = queries_.find(id);
    if (found == queries_.end() || found->second.closing)
      return;
    try {
      act(found->second);
    } catch (...) {
      report(found->second, current_error());
    }
  }

  void report(const open_query& query, const query_error& error) {
    self_->send(query.known->controller, make_failure(query.known->id, std::nullopt, error));
  }

  void queue_for_slot(open_query& query) {
    change_slots(query, [&](slot_pool& pool) { return pool.request(query.known->id, query.ticket); });
  }

  void give_up_slot(open_query& query) {
    query.has_slot = false;
    change_slots(query, [&](slot_pool& pool) { return pool.release(query.known->id); });
  }

  void change_slots(const open_query& changed, const auto& change) {
    slot_pool& pool = slots_.of(changed.ticket);
    const size_t were_running = pool.running_count();
    const size_t were_waiting = pool.waiting_count();
    const std::vector<slot_pool::notice> notices = change(pool);
    node_.running_queries += pool.running_count() - were_running;
    node_.waiting_queries += pool.waiting_count() - were_waiting;
    for (const slot_pool::notice& notice : notices)
      for_query(notice.query, [&](open_query& query) { tell(query, notice.event); });
  }

  void tell(open_query& query, slot_event event) {
    draft<schema::SlotNews> news;
    news->setQuery(query.known->id);
    news->setWorkerIndex(query.known->worker_index);
    news->setEvent(event);
    self_->send(query.known->controller, news.seal());
    if (event != slot_event::GRANTED)
      return;
    query.has_slot = true;
    for (const partition_actor& partition : query.partitions)
      self_->send(partition, resume_atom::value);
    if (!std::exchange(query.is_fetching, true))
      fetch_files(query);
  }

  void fetch_files(open_query& query) {
    if (!node_.storage->is_remote()) {
      query.local_files = node_.storage;
      return;
    }
    const std::vector<std::string> files = query.known->graph.files_read_by(query.known->worker_index);
    query.local_files = node_.storage->hold_if_local(files);
    if (query.local_files)
      return;
    const auto fetched = std::make_shared<std::shared_ptr<const void>>();
    const auto then = [this, fetched, id = query.known->id](const std::optional<query_error>& failure) {
      for_query(id, [&](open_query& waiting) {
        if (failure)
          return report(waiting, *failure);
        waiting.local_files = *fetched;
        for (uint32_t stage = 0; stage < waiting.stages.size(); ++stage)
          start_if_ready(waiting, stage);
      });
    };
    self_->send(
        node_.storage_actor,
        errand{[storage = node_.storage, files, fetched] { *fetched = storage->fetch(files); }, then});
  }

  static stage_run& run_of(open_query& query, uint32_t stage) {
    std::shared_ptr<stage_run>& run = query.stages[stage].run;
    if (!run)
      run = make_stage_run(query.resources, stage,
                           query.known->graph.placement(stage, query.known->worker_index));
    return *run;
  }

  void start_if_ready(open_query& query, uint32_t stage) {
    pending_stage& pending = query.stages[stage];
    if (!pending.requester || !pending.shared_inputs.have_ended() || !query.local_files)
      return;
    const stage_actor owner = std::exchange(pending.requester, nullptr);
    const uint32_t count = query.known->graph.size_of(stage).partitions;
    actor_list started;
    for (uint32_t index = 0; index < count; ++index) {
      const partition_actor spawned =
          spawn_partition(self_, {.query = query.known,
                                  .stage = stage,
                                  .number = query.known->worker_index * count + index,
                                  .owner = owner,
                                  .run = run_of(query, stage).make_partition(index)});
      query_of_partition_.emplace(spawned.id(), query.known->id);
      ++query.live_partitions;
      query.partitions.push_back(spawned);
      started.actors.push_back(untyped(spawned));
    }
    pending.run.reset(); // Its memory goes with the last of the partitions.

    draft<schema::PartitionsStarted> answer;
    answer->setWorkerIndex(query.known->worker_index);
    self_->send(owner, answer.seal(), started);
    if (query.has_slot)
      for (const partition_actor& partition : std::span{query.partitions}.last(count))
        self_->send(partition, resume_atom::value);
  }

  /// The slot is kept until the partitions are gone, and their memory with them.
  void close(open_query& query, close_action action) {
    query.closing = action;
    for (const partition_actor& partition : query.partitions)
      self_->send_exit(partition, caf::exit_reason::user_shutdown);
    if (query.live_partitions == 0)
      finish_closing(query);
  }

  void finish_closing(open_query& closed) {
    give_up_slot(closed);
    const auto removed = queries_.extract(closed.known->id);
    if (closed.closing != close_action::CLOSE)
      settle_segments(closed);
    last_query_end_ = std::chrono::steady_clock::now();
    arrange_tidy();
  }

  void settle_segments(open_query& closed) {
    const std::shared_ptr<const worker_query> known = closed.known;
    const auto output = known->graph.plan().stage(known->graph.last_stage()).getOutput();
    if (!output.isSegments())
      return confirm_closing(known->controller, known->id, known->worker_index);
    const auto work = [storage = node_.storage,
                       folder = std::string{view_of(output.getSegments().getFolder())},
                       is_kept = closed.closing == close_action::STORE] {
      is_kept ? storage->store(folder) : storage->abandon(folder);
    };
    const auto then = [this, known, busy = std::make_shared<busy_count::token>(std::move(closed.busy))](
                          const std::optional<query_error>& failure) {
      if (failure)
        self_->send(known->controller, make_failure(known->id, std::nullopt, *failure));
      confirm_closing(known->controller, known->id, known->worker_index);
    };
    self_->send(node_.storage_actor, errand{work, then});
  }

  void confirm_closing(const controller_actor& controller, uint64_t query, uint32_t worker_index) {
    draft<schema::QueryClosed> answer;
    answer->setQuery(query);
    answer->setWorkerIndex(worker_index);
    self_->send(controller, answer.seal());
  }

  void arrange_tidy() {
    if (!std::exchange(awaits_tidy_, true))
      self_->delayed_send(self_, idle_time_before_trim, tidy_atom::value);
  }

  worker_actor::pointer self_;
  node_context& node_;
  std::shared_ptr<segment_cache> segments_;
  slot_pools slots_;
  std::map<uint64_t, open_query> queries_;
  std::map<caf::actor_id, uint64_t> query_of_partition_;
  steady_time last_query_end_;
  bool awaits_tidy_ = false;
  bool is_stopping_ = false;
};

} // namespace

worker_actor spawn_worker(caf::actor_system& system, node_context& node) {
  return system.spawn<actor_shell<worker_actor, worker>, caf::lazy_init>(&node);
}

} // namespace volley
