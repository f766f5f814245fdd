#include "actors/query/partition.hpp"

#include "actors/flow/incoming_channels.hpp"
#include "actors/flow/outbox.hpp"
#include "actors/node/scheduler.hpp"

namespace volley {
namespace {

using namespace std::chrono_literals;

constexpr auto work_slice = 1ms;
/// So many go ahead of other partitions' slices, which lets a small query end as if it ran alone.
constexpr uint32_t favoured_slices = 5;
/// Shared work usually ends within this, and a timer would take about as long to fire.
constexpr auto spin_limit = 300us;
constexpr auto nap = 100us;

class partition final : channel_sink {
public:
  static constexpr const char* name = "partition";

  partition(partition_actor::pointer self, partition_setup setup)
      : self_{self}, query_{std::move(setup.query)}, stage_{setup.stage}, number_{setup.number},
        owner_{std::move(setup.owner)}, run_{std::move(setup.run)},
        channels_{graph().channels_into_partition(stage_)} {
    outboxes_.reserve(graph().edges_from(stage_).size());
    for (const uint32_t edge : graph().edges_from(stage_)) {
      outboxes_.emplace_back(edge, graph().edge(edge),
                             graph().channel_credit_bytes(edge, query_->channel_credit_bytes),
                             graph().plan().root().getAlwaysSpill(), static_cast<channel_sink&>(*this));
      // These receivers exist from the start.
      if (edge == graph().result_edge())
        open(edge, {{untyped(query_->controller)}});
      else if (graph().edge(edge).mode == input_mode::shared)
        open(edge, query_->workers);
    }
  }

  partition_actor::behavior_type make_behavior() {
    return {handler(this, &partition::on_frame),   handler(this, &partition::on_channel_end),
            handler(this, &partition::on_work),    handler(this, &partition::on_credit),
            handler(this, &partition::on_order),   handler(this, &partition::on_poll),
            handler(this, &partition::on_suspend), handler(this, &partition::on_resume)};
  }

  /// It does not report that it finished, so nobody can take its output for complete.
  void fail(const query_error& error) {
    run_.reset();
    waiting_frames_.clear();
    for (outbox& output : outboxes_)
      output.drop();
    self_->send(query_->controller, make_failure(query_->id, stage_, error));
  }

private:
  struct incoming_frame {
    uint32_t edge = 0;
    frame content;
    partition_actor writer;
  };

  const stage_graph& graph() const { return query_->graph; }

  void on_frame(const control<schema::ChannelPlace>& place, const frame& content) {
    channels_.count_frame(*place);
    incoming_frame arrived{place->getEdge(), content, sender_of<partition_actor>(self_)};
    const stage_edge& edge = graph().edge(arrived.edge);
    if (run_ && edge.mode == input_mode::streamed) {
      waiting_frames_.push_back(std::move(arrived));
      return carry_on();
    }
    if (run_)
      run_->accept(edge.writer, content);
    acknowledge(arrived);
  }

  void on_channel_end(const control<schema::ChannelPlace>& place) {
    channels_.end(*place);
    carry_on();
  }

  void on_work(work_atom) {
    is_scheduled_ = false;
    if (can_work())
      work();
  }

  void on_credit(const control<schema::Credit>& credit) {
    outbox_of(credit->getEdge()).acknowledge(credit->getReceiver(), credit->getBytes(), credit->getClosed());
    carry_on();
  }

  void on_order(const control<schema::EdgeOrder>& order, const actor_list& receivers) {
    if (receivers.actors.empty())
      outbox_of(order->getEdge()).drop();
    else
      open(order->getEdge(), receivers);
    carry_on();
  }

  void on_poll(poll_atom) { report(true); }

  void on_suspend(suspend_atom) {
    is_suspended_ = true;
    if (run_)
      run_->spill();
    for (outbox& output : outboxes_)
      output.spill();
  }

  void on_resume(resume_atom) {
    is_suspended_ = false;
    if (!is_scheduled_ && can_work())
      work();
  }

  bool has_input() const { return !needs_input_ || !waiting_frames_.empty() || channels_.have_ended(); }
  bool can_work() const { return run_ && !is_suspended_ && has_input() && wants_more(outboxes_); }

  void carry_on() {
    if (run_ && !outboxes_.empty() && std::ranges::all_of(outboxes_, &outbox::is_dropped))
      finish();
    if (can_work() && !std::exchange(is_scheduled_, true))
      self_->send(self_, work_atom::value);
  }

  void work() {
    if (++slices_ <= favoured_slices)
      excuse_long_slice();
    const std::optional<incoming_frame> taken = feed();
    const progress outcome = run_->advance(work_slice);
    needs_input_ = outcome == progress::needs_input;
    VOLLEY_ASSERT(!needs_input_ || !has_closed_input_);
    if (taken)
      acknowledge(*taken);
    while (const std::optional<routed_frame> made = run_->take_output())
      for (outbox& output : outboxes_) {
        bytes_sent_away_ += made->content.size_bytes() * count_remote_receivers(output, made->destination);
        output.push(*made);
      }
    if (outcome == progress::finished)
      finish();
    else if (should_nap(outcome) && !std::exchange(is_scheduled_, true))
      self_->delayed_send(self_, nap, work_atom::value);
    carry_on();
  }

  /// A frame counts when it is made, since it may leave only after the partition's last report. One that may
  /// go to any receiver has to count when it leaves.
  size_t count_remote_receivers(const outbox& output, uint32_t destination) const {
    const stage_edge& edge = graph().edge(output.edge());
    if (edge.route == routing::any || output.is_dropped())
      return 0;
    const std::span workers{query_->workers.actors};
    return std::ranges::count_if(
        edge.route == routing::all
            ? workers.first(edge.receivers)
            : workers.subspan(destination / graph().size_of(edge.reader).partitions, 1),
        [this](const auto& worker) { return worker && worker->node() != self_->node(); });
  }

  /// Gives the pipeline a frame if it wants one, or else the news that there are no more.
  std::optional<incoming_frame> feed() {
    if (waiting_frames_.empty()) {
      if (channels_.have_ended() && !std::exchange(has_closed_input_, true))
        run_->close_input();
      return std::nullopt;
    }
    if (!needs_input_)
      return std::nullopt;
    incoming_frame next = std::move(waiting_frames_.front());
    waiting_frames_.pop_front();
    run_->accept(graph().edge(next.edge).writer, next.content);
    return next;
  }

  bool should_nap(progress outcome) {
    if (outcome != progress::waiting) {
      waiting_since_.reset();
      return false;
    }
    const steady_time now = std::chrono::steady_clock::now();
    waiting_since_ = waiting_since_.value_or(now);
    return now - *waiting_since_ > spin_limit;
  }

  void finish() {
    final_counters_ = run_->counters();
    const std::unique_ptr<partition_run> ended = std::move(run_);
    left_input_unread_ = !channels_.have_ended();
    for (; !waiting_frames_.empty(); waiting_frames_.pop_front())
      acknowledge(waiting_frames_.front());
    for (outbox& output : outboxes_)
      output.close();
    report(false);
  }

  void acknowledge(const incoming_frame& taken) {
    self_->send(taken.writer, make_credit(taken.edge, number_, taken.content.size_bytes(), !run_));
  }

  partition_activity activity() const {
    if (final_counters_)
      return partition_activity::finished;
    if (is_suspended_)
      return partition_activity::suspended;
    if (!wants_more(outboxes_))
      return partition_activity::awaiting_credit;
    return has_input() ? partition_activity::working : partition_activity::awaiting_input;
  }

  void report(bool answers_poll) {
    const partition_counters counters =
        run_ ? run_->counters() : final_counters_.value_or(partition_counters{});
    partition_report state{.worker = query_->worker_name,
                           .activity = activity(),
                           .rows_read = counters.rows_read,
                           .rows_written = counters.rows_written,
                           .bytes_written = counters.bytes_written,
                           .bytes_spilled = counters.bytes_spilled,
                           .bytes_sent_away = bytes_sent_away_};
    if (answers_poll)
      state.mailbox_depth = self_->mailbox().size() + waiting_frames_.size();
    for (const outbox& output : outboxes_) {
      state.bytes_spilled += output.spilled_bytes();
      state.held_bytes += output.held_bytes();
      state.unacknowledged_bytes += output.unacknowledged_bytes();
      state.peak_unacknowledged_bytes =
          std::max(state.peak_unacknowledged_bytes, output.peak_unacknowledged_bytes());
    }
    draft<schema::Progress> message;
    message->setPartition(number_);
    message->setAnswersPoll(answers_poll);
    message->setLeftInputUnread(left_input_unread_);
    write(state, message->initReport());
    self_->send(owner_, message.seal());
  }

  outbox& outbox_of(uint32_t edge) {
    const auto found = std::ranges::find(outboxes_, edge, &outbox::edge);
    VOLLEY_ASSERT(found != outboxes_.end());
    return *found;
  }

  void open(uint32_t edge, const actor_list& receivers) {
    for (const caf::strong_actor_ptr& receiver : receivers.actors)
      receivers_[edge].push_back(caf::actor_cast<receiver_actor>(receiver));
    outbox_of(edge).open();
  }

  control<schema::ChannelPlace> place_of(uint32_t edge, uint32_t receiver, uint64_t earlier_frames) const {
    draft<schema::ChannelPlace> place;
    place->setQuery(query_->id);
    place->setEdge(edge);
    place->setWriter(number_);
    place->setReceiver(receiver);
    place->setEarlierFrames(earlier_frames);
    return place.seal();
  }

  void send_frame(uint32_t edge, uint32_t receiver, uint64_t earlier_frames, const frame& content) override {
    const receiver_actor& target = receivers_.at(edge).at(receiver);
    const bool is_remote = target && target.node() != self_->node();
    if (is_remote && graph().edge(edge).route == routing::any)
      bytes_sent_away_ += content.size_bytes();
    self_->send(target, place_of(edge, receiver, earlier_frames),
                is_remote ? ready_for_wire(content) : content);
  }

  void send_end(uint32_t edge, uint32_t receiver, uint64_t earlier_frames) override {
    self_->send(receivers_.at(edge).at(receiver), place_of(edge, receiver, earlier_frames));
  }

  partition_actor::pointer self_;
  std::shared_ptr<const worker_query> query_;
  uint32_t stage_;
  uint32_t number_;
  stage_actor owner_;
  std::unique_ptr<partition_run> run_; ///< Null once it has finished or failed.
  std::optional<partition_counters> final_counters_;

  incoming_channels channels_;
  std::deque<incoming_frame> waiting_frames_; ///< Streamed ones, which their writers' credit bounds.
  std::vector<outbox> outboxes_;
  std::map<uint32_t, std::vector<receiver_actor>> receivers_; ///< By edge.
  uint64_t bytes_sent_away_ = 0;

  uint64_t slices_ = 0;
  std::optional<steady_time> waiting_since_;
  bool is_suspended_ = true;
  bool is_scheduled_ = false; ///< A `work_atom` is on its way.
  bool needs_input_ = false;
  bool has_closed_input_ = false;
  bool left_input_unread_ = false;
};

} // namespace

partition_actor spawn_partition(worker_actor::pointer parent, partition_setup setup) {
  return parent->spawn<actor_shell<partition_actor, partition>, caf::lazy_init + caf::monitored>(
      std::move(setup));
}

} // namespace volley
