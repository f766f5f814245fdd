#pragma once

#include "actors/flow/stage_graph.hpp"
#include "runtime/frames/frame_store.hpp"

namespace volley {

/// Carries an outbox's frames to their receivers.
class channel_sink {
public:
  virtual ~channel_sink() = default;

  virtual void send_frame(uint32_t edge, uint32_t receiver, uint64_t earlier_frames,
                          const frame& content) = 0;
  virtual void send_end(uint32_t edge, uint32_t receiver, uint64_t earlier_frames) = 0;
};

/// One partition's frames on their way along one edge. They leave in order as credit allows, and until then
/// are held, on disk if memory is short.
class outbox {
public:
  outbox(uint32_t edge_number, const stage_edge& edge, uint64_t credit_bytes, bool always_spill,
         channel_sink& sink);

  uint32_t edge() const { return edge_; }

  /// The reader has started.
  void open();
  /// The reader needs nothing more.
  void drop();
  void push(routed_frame output);
  /// Nothing more will be pushed. Each channel is ended once all has been sent.
  void close();
  void acknowledge(uint32_t receiver, uint64_t bytes, bool receiver_closed);
  void spill() { held_.spill(); }

  bool is_dropped() const { return is_dropped_; }
  /// Whether a reader that runs has been sent all there is.
  bool is_hungry() const { return is_open_ && !is_dropped_ && held_.empty(); }
  /// Whether a reader that runs has no credit for what is held.
  bool is_blocked() const { return is_open_ && !held_.empty(); }

  uint64_t spilled_bytes() const { return spilled_bytes_ + held_.spilled_bytes(); }
  uint64_t held_bytes() const { return held_.held_bytes(); }
  uint64_t unacknowledged_bytes() const;
  uint64_t peak_unacknowledged_bytes() const { return peak_unacknowledged_bytes_; }

private:
  struct channel {
    uint64_t unacknowledged_bytes = 0;
    uint64_t frames = 0;
    bool is_closed = false;
  };

  void flush();
  bool try_send(const frame& content, uint32_t destination);
  bool can_take(uint32_t receiver, const frame& content) const;
  uint32_t pick_freest_receiver() const;
  void send(uint32_t receiver, const frame& content);
  void discard_held();

  uint32_t edge_;
  routing route_;
  uint64_t credit_bytes_;
  channel_sink* sink_;
  std::vector<channel> channels_;
  frame_store held_;
  std::deque<uint32_t> destinations_; ///< Of the held frames.
  uint32_t last_receiver_ = 0;
  uint64_t spilled_bytes_ = 0; ///< By a store that has been discarded.
  uint64_t peak_unacknowledged_bytes_ = 0;
  bool is_open_ = false;
  bool is_dropped_ = false;
  bool must_end_channels_ = false;
};

/// Whether a partition should make more output. It keeps up with its fastest running reader, and what the
/// others have yet to take is held. With no reader running, it runs on.
bool wants_more(std::span<const outbox> outboxes);

} // namespace volley
