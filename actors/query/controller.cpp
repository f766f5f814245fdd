#include "actors/query/controller.hpp"

#include "actors/query/query_attempt.hpp"
#include "actors/query/result_listeners.hpp"
#include "runtime/json/json_text.hpp"

namespace volley {

struct query_handle::address {
  controller_actor controller;
};

void query_handle::consumed() const {
  if (controller_)
    caf::anon_send(controller_->controller, consumed_atom::value);
}

void query_handle::cancel() const {
  if (controller_)
    caf::anon_send(controller_->controller, stop_order{});
}

namespace {

using steady_clock = std::chrono::steady_clock;
using errand_outcome = std::optional<query_error>;

constexpr uint32_t most_retries = 8;

query_handle handle_of(controller_actor controller) {
  return query_handle{
      std::make_shared<const query_handle::address>(query_handle::address{std::move(controller)})};
}

/// Reports are copied at every tick and retained outside the memory budget, and a text may hold inline data.
std::string shortened_for_report(std::string text) {
  constexpr size_t most_bytes = size_t{256} << 10U;
  if (text.size() <= most_bytes)
    return text;
  return fmt::format("{}... [{} more bytes]", as_valid_utf8(std::string_view{text}.substr(0, most_bytes)),
                     text.size() - most_bytes);
}

/// The catalog has the rest already.
std::string stored_form_of(const query_report& report) {
  draft<schema::QueryReport> stored;
  write(query_report{.peak_concurrent_stages = report.peak_concurrent_stages,
                     .retries = report.retries,
                     .stages = report.stages},
        *stored);
  const shared_array<char> bytes = stored.seal().message().flatten();
  return {bytes.begin(), bytes.end()};
}

void conclude_export(catalog& tables, const publication& change, const compiled_query& compiled,
                     const errand_outcome& error) {
  const auto give_up = [&](const query_error& cause) {
    discard_export(*compiled.target->exported);
    tables.fail_task(change, cause);
  };
  if (error)
    return give_up(*error);
  try {
    check_rows(change);
    publish_export(*compiled.target->exported, compiled.columns);
  } catch (...) {
    give_up(current_error());
    throw;
  }
  tables.publish(change);
}

/// The order in which a statement passes through them. A query leaves out those of a task.
enum class phase : uint8_t {
  compiling,
  admitting,
  recording,  ///< A task is being written to the catalog.
  running,    ///< With or without slots.
  storing,    ///< Workers are making a task's segments durable.
  discarding, ///< Workers are giving up a failed task.
  concluding, ///< The catalog is publishing the task, or recording its failure. Nothing can stop it now.
};

class controller {
public:
  static constexpr const char* name = "controller";

  controller(controller_actor::pointer self, node_context* node, std::shared_ptr<statement> wanted,
             std::shared_ptr<query_listener> listener)
      : busy_{node->controllers.enter()}, self_{self}, node_{*node}, listener_{std::move(listener)},
        statement_{std::move(wanted)}, report_{.start_time = current_millis()} {}

  controller_actor::behavior_type make_behavior() {
    self_->set_down_handler(
        [this](caf::down_msg& down) { handler(this, &controller::on_down)(down.source); });
    return {handler(this, &controller::on_frame),         handler(this, &controller::on_channel_end),
            handler(this, &controller::on_start),         handler(this, &controller::on_queued),
            handler(this, &controller::on_broker_news),   handler(this, &controller::on_slot_news),
            handler(this, &controller::on_stage_started), handler(this, &controller::on_stage_progress),
            handler(this, &controller::on_failure),       handler(this, &controller::on_closed),
            handler(this, &controller::on_consumed),      handler(this, &controller::on_stop),
            handler(this, &controller::on_tick),          handler(this, &controller::on_errand_done)};
  }

  void fail(const query_error& error) {
    if (phase_ >= phase::discarding)
      return;
    if (attempt_ && is_lost_worker(error) && report_.result_rows == 0 && report_.retries < most_retries)
      return retry(error);
    if (attempt_ && error.fault_name() == sample_misfit_fault && statement_->rests_on_samples()) {
      statement_->distrust_samples();
      return retry(error);
    }
    report_.error = error;
    if (attempt_)
      attempt_->close();
    if (!report_.is_task || phase_ < phase::recording)
      return end();
    phase_ = phase::discarding;
    conclude_if_closed();
  }

private:
  void on_start(start_atom) {
    if (statement_->compile_without_waiting(worker_memory_bytes()))
      return ask_broker();
    node_.compilers.run(self_,
                        {[wanted = statement_, memory = worker_memory_bytes()] { wanted->compile(memory); },
                         [this](const errand_outcome& failure) { failure ? fail(*failure) : ask_broker(); }});
  }

  uint64_t worker_memory_bytes() const {
    const auto view = node_.view.load();
    const std::vector<worker_entry>& workers = view->workers.empty() ? node_.own_workers : view->workers;
    return std::ranges::min(workers, {}, &worker_entry::memory_bytes).memory_bytes;
  }

  void ask_broker() {
    const compiled_query& compiled = statement_->compiled();
    admission request{.ticket = statement_->ticket()};
    if (const auto timeout = statement_->timeout())
      request.deadline = arrival_ + *timeout;
    report_.query_id = statement_->query_id();
    report_.sql_query_id =
        compiled.settings.sql_query_id.empty() ? report_.query_id : compiled.settings.sql_query_id;
    report_.engine = compiled.settings.engine;
    report_.sql = shortened_for_report(statement_->shown_text());
    report_.user = statement_->asker().user;
    report_.broker = node_.name;
    report_.lane = request.ticket.lane;
    report_.priority = request.ticket.priority;
    report_.is_task = statement_->is_task();
    if (const std::shared_ptr<const cached_result> cached = choose_listener())
      return answer_with(cached);
    report_.stages = describe_stages(compiled.stages);
    request.report = std::make_shared<const query_report>(report_);
    phase_ = phase::admitting;
    self_->send(node_.broker, std::move(request));
  }

  /// Decides what the client is given, and returns that if the cache has it.
  std::shared_ptr<const cached_result> choose_listener() {
    const compiled_query& compiled = statement_->compiled();
    const query_settings& settings = compiled.settings;
    if (report_.is_task || node_.is_draining)
      return nullptr;
    if (settings.explain_analyze || settings.full_report) {
      const auto giving = settings.explain_analyze ? giving_stage_rows : giving_full_report;
      listener_ =
          giving(listener_, {report_, statement_->result_format(), node_.options.dart.max_report_bytes});
      return nullptr;
    }
    if (!settings.uses_result_cache || !node_.results->takes(compiled.stages.bytes().size()))
      return nullptr;
    std::optional<std::string> key = result_key(compiled.stages, settings);
    std::shared_ptr<const cached_result> cached = key ? node_.results->find(*key) : nullptr;
    if (key && !cached && settings.fills_result_cache)
      listener_ = filling_cache(listener_, *node_.results, std::move(*key));
    return cached;
  }

  /// It needs no slot, so the broker hears only of its end.
  void answer_with(const std::shared_ptr<const cached_result>& cached) {
    phase_ = phase::running;
    report_.is_cached = true;
    report_.result_rows = cached->rows;
    tell_of_start();
    if (cached->rows > 0)
      listener_->on_rows({cached, cached->text.data(), cached->text.size()}, cached->rows);
    end();
  }

  void on_queued(queued_atom) { accept(); }

  void on_broker_news(const broker_news& news) {
    keeps_broker_busy_ = news.event == slot_event::CONTENDED;
    if (news.event != slot_event::GRANTED)
      return;
    has_broker_slot_ = true;
    if (phase_ == phase::admitting)
      accept();
    else if (phase_ == phase::running && attempt_)
      attempt_->resume();
    else
      begin_attempt();
  }

  void accept() {
    if (!report_.is_task)
      return announce();
    phase_ = phase::recording;
    const task_record task{.id = report_.query_id,
                           .table = statement_->compiled().target->table,
                           .sql = statement_->shown_text(),
                           .created_time = report_.start_time};
    const auto record = [tables = node_.tables, task, claim = statement_->claim()] {
      tables->begin_task(task, claim);
    };
    self_->send(node_.catalog_actor, errand{record, [this](const errand_outcome& failure) {
                                              if (phase_ == phase::recording)
                                                failure ? fail(*failure) : announce();
                                            }});
  }

  /// While the result's columns may still change, the listener hears nothing.
  void announce() {
    phase_ = phase::running;
    if (!statement_->rests_on_samples())
      tell_of_start();
    begin_attempt();
  }

  void tell_of_start() {
    if (std::exchange(has_told_of_start_, true))
      return;
    const compiled_query& compiled = statement_->compiled();
    listener_->on_start(
        {.query_id = report_.query_id,
         .sql_query_id = report_.sql_query_id,
         .columns = compiled.columns,
         .settings = compiled.settings,
         .target_table = compiled.target ? std::optional{compiled.target->table} : std::nullopt,
         .handle = handle_of(controller_actor{self_})});
  }

  void begin_attempt() {
    if (phase_ != phase::running || !has_broker_slot_ || attempt_ || is_recompiling_)
      return;
    std::vector<worker_entry> workers =
        statement_->stays_on_this_node() ? node_.own_workers : node_.view.load()->workers;
    if (workers.empty())
      return wait_for_workers();
    without_workers_since_.reset();
    // Stages that need only some of the workers take the first, so queries take turns at who is first.
    const auto first = static_cast<ptrdiff_t>(std::hash<std::string>{}(report_.query_id) % workers.size());
    std::ranges::rotate(workers, workers.begin() + first);
    attempt_.emplace(self_, statement_->compiled().stages, statement_->compiled().settings,
                     statement_->ticket(), std::move(workers));
  }

  void wait_for_workers() {
    without_workers_since_ = without_workers_since_.value_or(steady_clock::now());
    if (steady_clock::now() - *without_workers_since_ > node_.options.cluster.peer_timeout)
      fail(query_error{error_category::service_unavailable, "No historical is connected to node [{}].",
                       node_.name}
               .hint("Start one with --role historical --join {}.", node_.name));
  }

  /// The next tick begins another attempt, by when the cluster's view has usually caught up.
  void retry(const query_error& cause) {
    node_.log(fmt::format("Query [{}] starts again: {}", report_.query_id, cause.message()));
    ++report_.retries;
    attempt_->close();
    attempt_.reset();
    phase_ = phase::running;
    if (!report_.is_task && !statement_->rests_on_samples())
      return;
    // The copy leaves this statement readable meanwhile.
    const auto next = std::make_shared<statement>(*statement_);
    is_recompiling_ = true;
    node_.compilers.run(self_, errand{[next, memory = worker_memory_bytes(), number = report_.retries] {
                                        next->compile(memory, number);
                                      },
                                      [this, next](const errand_outcome& failure) {
                                        is_recompiling_ = false;
                                        if (failure)
                                          fail(*failure);
                                        else
                                          statement_ = next;
                                      }});
  }

  bool is_current(uint64_t query) const { return attempt_ && attempt_->id() == query; }
  bool is_running(uint64_t query) const { return is_current(query) && phase_ == phase::running; }

  void on_slot_news(const control<schema::SlotNews>& news) {
    if (!is_running(news->getQuery()))
      return;
    attempt_->on_slot_news(*news);
    if (attempt_->has_all_slots())
      report_.state = query_state::running;
  }

  void on_stage_started(const stage_started& started) {
    if (is_running(started.query))
      attempt_->on_stage_started(started);
  }

  void on_stage_progress(const stage_progress& progress) {
    if (!is_running(progress.query))
      return;
    attempt_->on_stage_progress(progress);
    deliver();
  }

  void on_frame(const control<schema::ChannelPlace>& place, const frame& content) {
    if (!is_running(place->getQuery()))
      return;
    attempt_->on_frame(*place, content, sender_of<partition_actor>(self_));
    deliver();
  }

  void on_channel_end(const control<schema::ChannelPlace>& place) {
    if (!is_running(place->getQuery()))
      return;
    attempt_->on_channel_end(*place);
    deliver();
  }

  void on_consumed(consumed_atom) {
    if (!attempt_ || phase_ != phase::running)
      return;
    held_up_since_.reset();
    if (std::exchange(is_suspended_, false))
      self_->send(node_.broker, resume_atom::value);
    attempt_->consume_result();
    deliver();
  }

  void deliver() {
    while (const std::optional<frame> next = attempt_->next_result()) {
      tell_of_start();
      report_.result_rows += next->rows();
      listener_->on_rows(next->text(), next->rows());
    }
    if (!attempt_->is_complete())
      return;
    tell_of_start();
    attempt_->close(true);
    if (report_.is_task)
      phase_ = phase::storing;
    else
      end();
  }

  void on_failure(const control<schema::Failure>& failure) {
    if (!is_current(failure->getQuery()))
      return;
    if (failure->getStage() >= 0 && phase_ == phase::running)
      attempt_->mark_failed(failure->getStage());
    fail(read(failure->getError()));
  }

  void on_down(const caf::actor_addr& gone) {
    const std::optional<std::string> worker = attempt_ ? attempt_->on_down(gone) : std::nullopt;
    if (!worker)
      return;
    fail(lost_worker_error(fmt::format("Worker [{}] stopped, or can no longer be reached.", *worker)));
    conclude_if_closed();
  }

  void on_closed(const control<schema::QueryClosed>& closed) {
    if (!is_current(closed->getQuery()))
      return;
    attempt_->on_closed(closed->getWorkerIndex());
    conclude_if_closed();
  }

  void on_stop(const stop_order& order) {
    fail(order.reason.value_or(
        query_error{error_category::canceled, "The {} was cancelled.", report_.is_task ? "task" : "query"}
            .fault("Canceled")));
  }

  void on_tick(caf::tick_atom) {
    if (phase_ != phase::running)
      return;
    if (!attempt_)
      return begin_attempt();
    attempt_->poll();
    yield_if_stalled();
    send_report();
  }

  void yield_if_stalled() {
    if (!attempt_->has_all_slots() || !attempt_->is_held_up_by_client()) {
      held_up_since_.reset();
      return;
    }
    held_up_since_ = held_up_since_.value_or(steady_clock::now());
    if (steady_clock::now() - *held_up_since_ < node_.options.stall_limit ||
        !(keeps_broker_busy_ || attempt_->keeps_others_waiting()))
      return;
    ++report_.slots_given_up;
    is_suspended_ = true;
    has_broker_slot_ = false;
    attempt_->suspend();
    self_->send(node_.broker, suspend_atom::value);
  }

  void on_errand_done(const errand_done& done) { done.resume(); }

  /// Once no worker writes any more, the catalog publishes the task or erases its files.
  void conclude_if_closed() {
    if ((phase_ != phase::storing && phase_ != phase::discarding) || (attempt_ && !attempt_->is_closed()))
      return;
    phase_ = phase::concluding;
    publication change =
        statement_->publication_of(attempt_ ? attempt_->segments() : std::vector<segment_summary>{});
    change.may_have_strays = report_.retries > 0;
    if (attempt_) {
      attempt_->describe(report_);
      change.rows_exported = attempt_->rows_exported();
    }
    if (statement_->compiled().target->replaces_only_filled_chunks) {
      change.replaced.emplace();
      for (const segment_summary& segment : change.segments)
        change.replaced->push_back(segment.interval);
    }
    change.rows_read = report_.source_rows;
    change.report = stored_form_of(report_);
    const uint64_t rows = change.rows();
    const auto conclude = [tables = node_.tables, change = std::move(change), error = report_.error,
                           task = statement_] {
      if (task->compiled().target->exported)
        conclude_export(*tables, change, task->compiled(), error);
      else
        error ? tables->fail_task(change, *error) : tables->publish(change);
    };
    self_->send(node_.catalog_actor, errand{conclude, [this, rows](const errand_outcome& failure) {
                                              report_.error = report_.error ? report_.error : failure;
                                              report_.result_rows = report_.error ? 0 : rows;
                                              end();
                                            }});
  }

  void send_report() {
    if (attempt_)
      attempt_->describe(report_);
    self_->send(node_.broker, report_update{std::make_shared<const query_report>(report_)});
  }

  /// The broker hears first, so that whoever the listener tells finds the final report.
  void end() {
    const bool is_known_to_broker = std::exchange(phase_, phase::concluding) != phase::compiling;
    const std::optional<query_error>& error = report_.error;
    const bool is_canceled = error && error->category() == error_category::canceled;
    report_.state = !error ? query_state::success : is_canceled ? query_state::canceled : query_state::failed;
    report_.end_time = current_millis();
    self_->quit();
    if (is_known_to_broker)
      send_report();
    if (error)
      listener_->on_error(*error);
    else
      listener_->on_end(report_.result_rows);
  }

  busy_count::token busy_; ///< First, so that it is released last.
  controller_actor::pointer self_;
  node_context& node_;
  std::shared_ptr<query_listener> listener_;
  std::shared_ptr<statement> statement_;
  query_report report_;
  std::optional<query_attempt> attempt_;
  phase phase_ = phase::compiling;

  steady_time arrival_ = steady_clock::now();
  std::optional<steady_time> without_workers_since_;
  std::optional<steady_time> held_up_since_; ///< By its client.
  bool has_broker_slot_ = false;
  bool keeps_broker_busy_ = false; ///< Others wait for the broker's slot.
  bool is_suspended_ = false;      ///< It has no slot, and wants none until the client reads.
  bool is_recompiling_ = false;
  bool has_told_of_start_ = false;
};

} // namespace

query_handle spawn_controller(caf::actor_system& system, node_context& node, statement wanted,
                              std::shared_ptr<query_listener> listener) {
  controller_actor spawned = system.spawn<actor_shell<controller_actor, controller>, caf::lazy_init>(
      &node, std::make_shared<statement>(std::move(wanted)), std::move(listener));
  caf::anon_send(spawned, start_atom::value);
  return handle_of(std::move(spawned));
}

} // namespace volley
