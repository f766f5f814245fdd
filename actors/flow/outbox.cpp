#include "actors/flow/outbox.hpp"

#include "actors/flow/channel_credit.hpp"
#include "runtime/base/error.hpp"

#include <algorithm>

namespace volley {

outbox::outbox(uint32_t edge_number, const stage_edge& edge, uint64_t credit_bytes, bool always_spill,
               channel_sink& sink)
    : edge_{edge_number}, route_{edge.route}, credit_bytes_{credit_bytes}, sink_{&sink},
      channels_(edge.receivers), held_{always_spill} {}

void outbox::open() {
  is_open_ = true;
  flush();
}

void outbox::drop() {
  is_dropped_ = true;
  discard_held();
}

void outbox::push(routed_frame output) {
  if (is_dropped_ || (is_hungry() && try_send(output.content, output.destination)))
    return;
  held_.push(std::move(output.content));
  destinations_.push_back(output.destination);
}

void outbox::close() {
  must_end_channels_ = true;
  flush();
}

void outbox::acknowledge(uint32_t receiver, uint64_t bytes, bool receiver_closed) {
  channel& acknowledged = channels_.at(receiver);
  VOLLEY_ASSERT(bytes <= acknowledged.unacknowledged_bytes);
  acknowledged.unacknowledged_bytes -= bytes;
  acknowledged.is_closed |= receiver_closed;
  if (receiver_closed && std::ranges::all_of(channels_, &channel::is_closed))
    drop();
  flush();
}

uint64_t outbox::unacknowledged_bytes() const {
  uint64_t total = 0;
  for (const channel& each : channels_)
    total += each.unacknowledged_bytes;
  return total;
}

void outbox::flush() {
  if (!is_open_ || is_dropped_)
    return;
  while (!held_.empty() && try_send(held_.frames().front(), destinations_.front())) {
    held_.pop();
    destinations_.pop_front();
  }
  if (held_.empty() && std::exchange(must_end_channels_, false)) {
    discard_held();
    for (uint32_t receiver = 0; receiver < channels_.size(); ++receiver)
      sink_->send_end(edge_, receiver, channels_[receiver].frames);
  }
}

bool outbox::try_send(const frame& content, uint32_t destination) {
  uint32_t first = 0;
  uint32_t end = channels_.size();
  if (route_ != routing::all) {
    first = route_ == routing::any ? pick_freest_receiver() : destination;
    end = first + 1;
  }
  for (uint32_t receiver = first; receiver < end; ++receiver)
    if (!can_take(receiver, content))
      return false;
  for (uint32_t receiver = first; receiver < end; ++receiver)
    send(receiver, content);
  return true;
}

bool outbox::can_take(uint32_t receiver, const frame& content) const {
  VOLLEY_ASSERT(receiver < channels_.size());
  return has_credit(channels_[receiver].unacknowledged_bytes, content.size_bytes(), credit_bytes_);
}

/// Equals take turns.
uint32_t outbox::pick_freest_receiver() const {
  const auto load = [this](uint32_t receiver) {
    return std::pair{channels_[receiver].is_closed, channels_[receiver].unacknowledged_bytes};
  };
  uint32_t freest = (last_receiver_ + 1) % channels_.size();
  for (size_t distance = 2; distance <= channels_.size(); ++distance) {
    const uint32_t receiver = (last_receiver_ + distance) % channels_.size();
    if (load(receiver) < load(freest))
      freest = receiver;
  }
  return freest;
}

void outbox::send(uint32_t receiver, const frame& content) {
  channel& used = channels_[receiver];
  if (used.is_closed)
    return;
  used.unacknowledged_bytes += content.size_bytes();
  peak_unacknowledged_bytes_ = std::max(peak_unacknowledged_bytes_, used.unacknowledged_bytes);
  last_receiver_ = receiver;
  sink_->send_frame(edge_, receiver, used.frames++, content);
}

void outbox::discard_held() {
  spilled_bytes_ += held_.spilled_bytes();
  held_ = frame_store{};
  destinations_.clear();
}

bool wants_more(std::span<const outbox> outboxes) {
  return std::ranges::any_of(outboxes, &outbox::is_hungry) ||
         std::ranges::none_of(outboxes, &outbox::is_blocked);
}

} // namespace volley
