#include "actors/node/broker.hpp"

#include "actors/protocol/alarm_clock.hpp"
#include "runtime/catalog/catalog.hpp"
#include "runtime/columns/serialization.hpp"

namespace volley {
namespace {

using steady_clock = std::chrono::steady_clock;

/// One timer serves all queries. A timer for each would hold its controller until the timeout, long after the
/// query had ended.
constexpr std::chrono::milliseconds tick_interval{50};

struct live_query {
  controller_actor controller;
  admission admitted; ///< With the latest report.
  steady_time arrival;
  bool has_slot = false;
};

class broker {
public:
  static constexpr const char* name = "broker";

  broker(broker_actor::pointer self, node_context* node)
      : self_{self}, node_{*node},
        slots_{slot_pool{*node_.options.dart.controller_concurrent_queries, node_.options.lane_percent},
               slot_pool{node_.options.concurrent_ingestions}} {}

  broker_actor::behavior_type make_behavior() {
    return {handler(this, &broker::on_admission),
            handler(this, &broker::on_report),
            handler(this, &broker::on_suspend),
            handler(this, &broker::on_resume),
            handler(this, &broker::on_stop),
            handler(this, &broker::on_tick),
            handler(this, &broker::on_errand_done),
            [this](const control<schema::CancelRequest>& request) { return cancel(*request); },
            [this](caf::get_atom) { return list_queries(); }};
  }

  void fail(const query_error& error) {
    node_.log("The broker failed to handle a message: " + error.describe());
  }

private:
  void on_admission(const admission& request) {
    const auto controller = sender_of<controller_actor>(self_);
    slot_pool& pool = slots_.of(request.ticket);
    const bool must_wait = !pool.has_slot_for(request.ticket);
    if (node_.is_draining)
      return self_->send(controller, stop_order{draining_error()});
    if (must_wait && pool.waiting_count() >= node_.options.max_queued_queries)
      return self_->send(controller, stop_order{queue_full_error()});

    const steady_time now = steady_clock::now();
    live_.emplace(controller.id(), live_query{.controller = controller, .admitted = request, .arrival = now});
    if (must_wait)
      self_->send(controller, queued_atom::value);
    tell(pool.request(controller.id(), request.ticket));
    alarm_.set(self_, std::min(now + tick_interval, request.deadline.value_or(steady_time::max())));
  }

  query_error queue_full_error() const {
    return query_error{error_category::capacity_exceeded, "[{}] queries are already waiting for a slot.",
                       node_.options.max_queued_queries}
        .hint("Try again shortly.");
  }

  void on_report(const report_update& update) {
    if (update.report->is_cached)
      return retain(update.report);
    const auto found = live_.find(self_->current_sender()->id());
    if (found == live_.end())
      return;
    found->second.admitted.report = update.report;
    if (!update.report->end_time)
      return;
    const auto ended = live_.extract(found);
    tell(slots_.of(ended.mapped().admitted.ticket).release(ended.key()));
    // A node's own work would crowd out all other reports.
    const slot_ticket& ticket = ended.mapped().admitted.ticket;
    if (!ticket.is_own_query && (!ticket.is_merge || update.report->error))
      retain(update.report);
    if (update.report->is_task)
      self_->send(node_.keeper, tidy_atom::value);
  }

  void retain(std::shared_ptr<const query_report> report) {
    retained_.push_back(std::move(report));
    forget_old_reports();
  }

  void on_suspend(suspend_atom) {
    live_query& query = live_.at(self_->current_sender()->id());
    query.has_slot = false;
    tell(slots_.of(query.admitted.ticket).release(query.controller.id()));
  }

  void on_resume(resume_atom) {
    const live_query& query = live_.at(self_->current_sender()->id());
    tell(slots_.of(query.admitted.ticket).request(query.controller.id(), query.admitted.ticket));
  }

  void on_stop(const stop_order& order) {
    for (const auto& [id, query] : live_)
      self_->send(query.controller, order);
  }

  void on_tick(caf::tick_atom) {
    if (!alarm_.take_tick())
      return;
    const steady_time now = steady_clock::now();
    steady_time next = now + tick_interval;
    for (auto& [id, query] : live_) {
      std::optional<steady_time>& deadline = query.admitted.deadline;
      if (deadline && *deadline <= now) {
        deadline.reset();
        self_->send(query.controller, stop_order{timeout_error(*query.admitted.report)});
      } else if (query.has_slot) {
        self_->send(query.controller, caf::tick_atom::value);
      }
      next = std::min(next, deadline.value_or(next));
    }
    if (live_.empty())
      return;
    keep_lease(now);
    alarm_.set(self_, next);
  }

  static query_error timeout_error(const query_report& report) {
    return query_error{error_category::timeout, "Query [{}] timed out.", report.sql_query_id}.hint(
        "Raise [timeout] in its context, or set it to 0.");
  }

  /// A short query needs no lease, since the grace period protects its files, and a task begins with one.
  void keep_lease(steady_time now) {
    const std::chrono::milliseconds interval = node_.tables->renewal_interval();
    if (is_renewing_ || now - std::max(last_renewal_, live_.begin()->second.arrival) < interval)
      return;
    last_renewal_ = now;
    is_renewing_ = true;
    self_->send(node_.catalog_actor, errand{[tables = node_.tables] { tables->renew_lease(); },
                                            [this](const std::optional<query_error>& failure) {
                                              is_renewing_ = false;
                                              if (failure)
                                                node_.log("Cannot renew the lease: " + failure->describe());
                                            }});
  }

  void on_errand_done(const errand_done& done) { done.resume(); }

  bool cancel(schema::CancelRequest::Reader request) {
    const std::string_view wanted = view_of(request.getId());
    const requester asker{std::string{view_of(request.getUser())}, request.getIsAdmin()};
    bool is_found = false;
    for (const auto& [id, query] : live_) {
      const query_report& report = *query.admitted.report;
      if (request.getIsTaskId() ? report.query_id == wanted
                                : report.sql_query_id == wanted && asker.oversees(report.user)) {
        self_->send(query.controller, stop_order{});
        is_found = true;
      }
    }
    return is_found;
  }

  control<schema::QueryList> list_queries() {
    forget_old_reports();
    draft<schema::QueryList> list;
    auto output = list->initQueries(retained_.size() + live_.size());
    unsigned index = 0;
    for (const auto& report : retained_)
      write(*report, output[index++]);
    for (const auto& [id, query] : live_)
      write(*query.admitted.report, output[index++]);
    return list.seal();
  }

  void forget_old_reports() {
    const dart_properties& dart = node_.options.dart;
    const int64_t most_age = dart.max_retained_report_age.count();
    while (retained_.size() > dart.max_retained_reports ||
           (most_age > 0 && !retained_.empty() && current_millis() - *retained_.front()->end_time > most_age))
      retained_.pop_front();
  }

  void tell(const std::vector<slot_pool::notice>& notices) {
    for (const slot_pool::notice& notice : notices) {
      live_query& query = live_.at(notice.query);
      query.has_slot = true;
      self_->send(query.controller, broker_news{notice.event});
    }
  }

  broker_actor::pointer self_;
  node_context& node_;
  slot_pools slots_;
  std::map<caf::actor_id, live_query> live_; ///< By controller, and so oldest first.
  std::deque<std::shared_ptr<const query_report>> retained_;
  alarm_clock alarm_;
  steady_time last_renewal_;
  bool is_renewing_ = false;
};

} // namespace

broker_actor spawn_broker(caf::actor_system& system, node_context& node) {
  return system.spawn<actor_shell<broker_actor, broker>, caf::lazy_init>(&node);
}

query_error draining_error() {
  return query_error{error_category::service_unavailable, "The node is shutting down."};
}

} // namespace volley
