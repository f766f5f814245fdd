#include "actors/node/scheduler.hpp"

#include <caf/actor_system_config.hpp>
#include <caf/policy/unprofiled.hpp>
#include <caf/scheduler/coordinator.hpp>

#include <deque>

namespace volley {
namespace {

using namespace std::chrono_literals;
using steady_clock = std::chrono::steady_clock;

thread_local bool is_slice_excused = false;

/// Like CAF's `sharing` policy, threads share the runnable actors and sleep when there are none. It differs
/// in two ways.
///
/// An actor that has just used a long slice queues behind those that have not. So credit, control messages
/// and small queries wait for one slice at most, however many partitions are runnable.
///
/// A thread that makes a single actor runnable wakes nobody, since it is about to be free itself. So a chain
/// of messages stays on one warm thread, with no system call. Handlers must send after their work, not
/// before.
class prompt_first : public caf::policy::unprofiled {
public:
  struct coordinator_data {
    explicit coordinator_data(caf::scheduler::abstract_coordinator* /*owner*/) {}

    std::mutex mutex;
    std::condition_variable has_jobs;
    std::deque<caf::resumable*> prompt;
    std::deque<caf::resumable*> heavy;

    size_t size() const { return prompt.size() + heavy.size(); }
  };

  struct worker_data {
    explicit worker_data(caf::scheduler::abstract_coordinator* /*owner*/) {}

    steady_clock::time_point slice_start;
    steady_clock::duration last_slice{};
    steady_clock::duration prompt_time{}; ///< Spent since this thread last took a heavy job.
    bool runs_prompt_job = true;
  };

  void central_enqueue(auto* coordinator, caf::resumable* job) { push(d(coordinator), job, false, 0); }
  void external_enqueue(auto* worker, caf::resumable* job) { central_enqueue(worker->parent(), job); }
  void internal_enqueue(auto* worker, caf::resumable* job) { push(d(worker->parent()), job, false, 1); }

  void resume_job_later(auto* worker, caf::resumable* job) {
    push(d(worker->parent()), job, d(worker).last_slice >= heavy_slice && !is_slice_excused, 1);
  }

  caf::resumable* dequeue(auto* worker) {
    coordinator_data& shared = d(worker->parent());
    worker_data& own = d(worker);
    std::unique_lock lock{shared.mutex};
    shared.has_jobs.wait(lock, [&] { return shared.size() > 0; });
    own.runs_prompt_job = shared.heavy.empty() || (!shared.prompt.empty() && own.prompt_time < prompt_turn);
    auto& queue = own.runs_prompt_job ? shared.prompt : shared.heavy;
    caf::resumable* const job = queue.front();
    queue.pop_front();
    return job;
  }

  void before_resume(auto* worker, caf::resumable* /*job*/) {
    d(worker).slice_start = steady_clock::now();
    is_slice_excused = false;
  }

  void after_resume(auto* worker, caf::resumable* /*job*/) {
    worker_data& own = d(worker);
    own.last_slice = steady_clock::now() - own.slice_start;
    own.prompt_time = own.runs_prompt_job ? own.prompt_time + own.last_slice : 0ns;
  }

  void foreach_resumable(auto* /*worker*/, auto /*visit*/) {}

  void foreach_central_resumable(auto* coordinator, auto visit) {
    for (auto* queue : {&d(coordinator).prompt, &d(coordinator).heavy})
      for (; !queue->empty(); queue->pop_front())
        visit(queue->front());
  }

private:
  static constexpr auto heavy_slice = 200us;
  /// A flood of small queries still leaves the heavy jobs their share.
  static constexpr auto prompt_turn = 3ms;

  static void push(coordinator_data& shared, caf::resumable* job, bool is_heavy, size_t jobs_for_caller) {
    std::unique_lock lock{shared.mutex};
    (is_heavy ? shared.heavy : shared.prompt).push_back(job);
    const bool needs_help = shared.size() > jobs_for_caller;
    lock.unlock();
    if (needs_help)
      shared.has_jobs.notify_one();
  }
};

} // namespace

void excuse_long_slice() {
  is_slice_excused = true;
}

void configure_scheduler(caf::actor_system_config& config, uint32_t threads) {
  config.set("scheduler.max-threads", threads);
  config.set("scheduler.max-throughput", 1);
  config.module_factories.emplace_back([](caf::actor_system& system) -> caf::actor_system::module* {
    return new caf::scheduler::coordinator<prompt_first>{system};
  });
}

} // namespace volley
