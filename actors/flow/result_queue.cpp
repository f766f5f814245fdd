#include "actors/flow/result_queue.hpp"

#include "actors/flow/channel_credit.hpp"

#include <algorithm>

namespace volley {

result_queue::result_queue(uint32_t writers, bool ordered, uint64_t credit_bytes)
    : channels_(writers), ordered_{ordered}, credit_bytes_{credit_bytes} {}

void result_queue::push(uint32_t writer, frame content) {
  channels_.at(writer).frames.push(std::move(content));
}

void result_queue::end(uint32_t writer) {
  channels_.at(writer).has_ended = true;
}

std::optional<frame> result_queue::pop() {
  while (find_turn()) {
    frame_store& frames = channels_[turn_].frames;
    const receipt cost{.writer = turn_, .bytes = frames.frames().front().size_bytes()};
    const bool has_rows = frames.frames().front().rows() > 0;
    if (has_rows && !has_credit(given_bytes_, cost.bytes, credit_bytes_))
      break;
    frame next = frames.pop();
    if (!ordered_ || next.ends_run())
      pass_turn();
    if (has_rows) {
      given_.push_back(cost);
      given_bytes_ += cost.bytes;
      return next;
    }
    due_.push_back(cost);
  }
  return std::nullopt;
}

void result_queue::consume() {
  if (given_.empty())
    return;
  given_bytes_ -= given_.front().bytes;
  due_.push_back(given_.front());
  given_.pop_front();
}

bool result_queue::has_frames() const {
  return std::ranges::any_of(channels_, [](const channel& each) { return !each.frames.empty(); });
}

bool result_queue::is_complete() const {
  return std::ranges::all_of(channels_, &channel::is_exhausted);
}

void result_queue::spill() {
  for (channel& each : channels_)
    each.frames.spill();
}

/// Moves the turn to a writer whose frame may leave now, if there is one.
bool result_queue::find_turn() {
  for (size_t tried = 0; tried < channels_.size(); ++tried, pass_turn()) {
    if (!channels_[turn_].frames.empty())
      return true;
    if (ordered_ && !channels_[turn_].has_ended)
      return false;
  }
  return false;
}

} // namespace volley
