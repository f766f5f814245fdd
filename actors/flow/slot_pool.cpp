#include "actors/flow/slot_pool.hpp"

#include <algorithm>
#include <utility>

namespace volley {

slot_pool::slot_pool(uint32_t slots, const std::map<std::string, uint32_t>& lane_percent) : slots_{slots} {
  for (const auto& [lane, percent] : lane_percent)
    lane_slots_[lane] = std::max<uint64_t>(1, (uint64_t{slots} * percent + 99) / 100);
}

std::vector<slot_pool::notice> slot_pool::request(uint64_t query, const slot_ticket& ticket) {
  const auto goes_before = [&](const entry& other) { return other.ticket.priority >= ticket.priority; };
  waiting_.insert(std::ranges::partition_point(waiting_, goes_before), {.query = query, .ticket = ticket});
  return settle();
}

std::vector<slot_pool::notice> slot_pool::release(uint64_t query) {
  const auto is_released = [&](const entry& each) { return each.query == query; };
  if (std::erase_if(holders_, is_released) == 0)
    std::erase_if(waiting_, is_released);
  return settle();
}

bool slot_pool::has_slot_for(const slot_ticket& ticket) const {
  if (holders_.size() >= slots_)
    return false;
  const auto limit = lane_slots_.find(ticket.lane);
  const auto shares_lane = [&](const entry& holder) { return holder.ticket.lane == ticket.lane; };
  return limit == lane_slots_.end() || std::ranges::count_if(holders_, shares_lane) < limit->second;
}

std::vector<slot_pool::notice> slot_pool::settle() {
  std::vector<notice> notices;
  for (auto next = waiting_.begin(); next != waiting_.end() && holders_.size() < slots_;) {
    if (has_slot_for(next->ticket)) {
      notices.push_back({next->query, slot_event::GRANTED});
      holders_.push_back(std::move(*next));
      next = waiting_.erase(next);
    } else {
      ++next;
    }
  }
  const bool is_contended = !waiting_.empty();
  for (entry& holder : holders_)
    if (std::exchange(holder.knows_of_waiters, is_contended) != is_contended)
      notices.push_back({holder.query, is_contended ? slot_event::CONTENDED : slot_event::CALM});
  return notices;
}

} // namespace volley
