#include "runtime/base/shared_tasks.hpp"

namespace volley {

void shared_tasks::add_phase(size_t count, std::function<void(size_t)> run) {
  const std::scoped_lock lock{mutex_};
  if (count > 0)
    phases_.push_back({.count = count, .run = std::move(run)});
}

shared_tasks::outcome shared_tasks::help() {
  std::unique_lock lock{mutex_};
  if (failure_)
    std::rethrow_exception(failure_);
  if (phases_.empty())
    return outcome::complete;
  phase& current = phases_.front();
  if (current.started == current.count)
    return outcome::must_wait;
  const size_t task = current.started++;
  lock.unlock();
  try {
    current.run(task);
  } catch (...) {
    lock.lock();
    failure_ = std::current_exception();
    throw;
  }
  lock.lock();
  if (++current.ended == current.count)
    phases_.pop_front();
  return outcome::worked;
}

bool shared_tasks::has_failed() const {
  const std::scoped_lock lock{mutex_};
  return failure_ != nullptr;
}

} // namespace volley
