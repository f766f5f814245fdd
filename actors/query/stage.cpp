#include "actors/query/stage.hpp"

namespace volley {
namespace {

class stage {
public:
  static constexpr const char* name = "stage";

  stage(stage_actor::pointer self, controller_actor controller, stage_setup setup)
      : self_{self}, controller_{std::move(controller)}, setup_{std::move(setup)},
        workers_to_answer_{setup_.workers.size()},
        partitions_(setup_.workers.size() * setup_.partitions_per_worker), reports_(partitions_.size()),
        unfinished_{partitions_.size()} {}

  stage_actor::behavior_type make_behavior() {
    return {handler(this, &stage::on_start), handler(this, &stage::on_partitions),
            handler(this, &stage::on_order), handler(this, &stage::on_poll),
            handler(this, &stage::on_progress)};
  }

  void fail(const query_error& error) {
    self_->send(controller_, make_failure(setup_.query, setup_.stage, error));
  }

private:
  void on_start(start_atom) {
    draft<schema::StartStage> request;
    request->setQuery(setup_.query);
    request->setStage(setup_.stage);
    const control<schema::StartStage> sealed = request.seal();
    for (const worker_actor& worker : setup_.workers)
      self_->send(worker, sealed);
  }

  void on_partitions(const control<schema::PartitionsStarted>& answer, const actor_list& started) {
    VOLLEY_ASSERT(started.actors.size() == setup_.partitions_per_worker);
    size_t number = size_t{answer->getWorkerIndex()} * setup_.partitions_per_worker;
    for (const caf::strong_actor_ptr& partition : started.actors)
      partitions_.at(number++) = partition;
    if (--workers_to_answer_ > 0)
      return;
    self_->send(controller_, stage_started{setup_.query, setup_.stage, {partitions_}});
    for (const auto& [order, receivers] : std::exchange(early_orders_, {}))
      on_order(order, receivers);
  }

  void on_order(const control<schema::EdgeOrder>& order, const actor_list& receivers) {
    if (workers_to_answer_ > 0) {
      early_orders_.emplace_back(order, receivers);
      return;
    }
    for (const caf::strong_actor_ptr& partition : partitions_)
      self_->send(caf::actor_cast<partition_actor>(partition), order, receivers);
  }

  /// One poll at a time, so that none pile up at a slow worker.
  void on_poll(poll_atom) {
    if (workers_to_answer_ > 0 || polls_to_answer_ > 0)
      return;
    polls_to_answer_ = partitions_.size();
    for (const caf::strong_actor_ptr& partition : partitions_)
      self_->send(caf::actor_cast<partition_actor>(partition), poll_atom::value);
  }

  void on_progress(const control<schema::Progress>& progress) {
    reports_.at(progress->getPartition()) = read(progress->getReport());
    left_input_unread_ |= progress->getLeftInputUnread();
    size_t& awaited = progress->getAnswersPoll() ? polls_to_answer_ : unfinished_;
    if (--awaited == 0)
      self_->send(controller_,
                  stage_progress{setup_.query, setup_.stage, unfinished_ == 0, left_input_unread_, reports_});
  }

  stage_actor::pointer self_;
  controller_actor controller_;
  stage_setup setup_;
  size_t workers_to_answer_;
  std::vector<caf::strong_actor_ptr> partitions_;
  std::vector<partition_report> reports_;
  std::vector<std::pair<control<schema::EdgeOrder>, actor_list>> early_orders_;
  size_t unfinished_;
  size_t polls_to_answer_ = 0;
  bool left_input_unread_ = false;
};

} // namespace

stage_actor spawn_stage(controller_actor::pointer parent, stage_setup setup) {
  const stage_actor spawned = parent->spawn<actor_shell<stage_actor, stage>, caf::lazy_init>(
      controller_actor{parent}, std::move(setup));
  parent->send(spawned, start_atom::value);
  return spawned;
}

} // namespace volley
