#include "app/http/large_bodies.hpp"

#include "runtime/base/error.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace volley {

void large_bodies::fit_to(uint64_t memory_bytes, uint64_t largest_body_bytes) {
  constexpr uint64_t memory_per_held_byte = 16;
  constexpr uint64_t memory_per_parsed_byte = 1024;
  most_held_bytes_ = std::max(memory_bytes / memory_per_held_byte, 2 * largest_body_bytes);
  most_parsed_bytes_ = memory_bytes / memory_per_parsed_byte;
}

void large_bodies::give_turns(std::unique_lock<std::mutex> lock) {
  std::vector<std::function<void()>> starts;
  for (; !waiting_.empty(); waiting_.pop_front()) {
    share& next = *waiting_.front().owner;
    if (parsed_bytes_ > 0 && parsed_bytes_ + next.bytes_ > most_parsed_bytes_)
      break;
    parsed_bytes_ += next.bytes_;
    next.has_turn_ = true;
    starts.push_back(std::move(waiting_.front().start));
  }
  lock.unlock();
  for (const std::function<void()>& start : starts)
    start();
}

large_bodies::share::~share() {
  end_turn();
  const std::lock_guard lock{all_.mutex_};
  all_.held_bytes_ -= bytes_;
}

void large_bodies::share::grow_to(uint64_t bytes) {
  const std::lock_guard lock{all_.mutex_};
  if (all_.held_bytes_ - bytes_ + bytes > all_.most_held_bytes_)
    throw query_error{error_category::capacity_exceeded,
                      "The large requests under way have reached their limit of {} KiB.",
                      all_.most_held_bytes_ >> 10U}
        .hint("Try again, or give the server more --memory.");
  all_.held_bytes_ += bytes - std::exchange(bytes_, bytes);
}

void large_bodies::share::await_turn(std::function<void()> start) {
  std::unique_lock lock{all_.mutex_};
  all_.waiting_.push_back({this, std::move(start)});
  all_.give_turns(std::move(lock));
}

void large_bodies::share::end_turn() {
  std::unique_lock lock{all_.mutex_};
  if (!std::exchange(has_turn_, false))
    return;
  all_.parsed_bytes_ -= bytes_;
  all_.give_turns(std::move(lock));
}

} // namespace volley
