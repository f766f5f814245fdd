#pragma once

#include "runtime/frames/frame_store.hpp"

#include <optional>

namespace volley {

/// The last stage's frames on their way to the client, which has the credit of one channel.
class result_queue {
public:
  /// Credit that is due to one of the last stage's partitions.
  struct receipt {
    uint32_t writer = 0;
    uint64_t bytes = 0;
  };

  /// If `ordered`, frames leave run by run from the writers in turn; otherwise from whichever has one.
  result_queue(uint32_t writers, bool ordered, uint64_t credit_bytes);

  void push(uint32_t writer, frame content);
  void end(uint32_t writer);

  /// The next frame with rows, if it has come and the client has credit for it.
  std::optional<frame> pop();
  /// The client is done with the oldest frame that it was given.
  void consume();
  std::vector<receipt> take_receipts() { return std::exchange(due_, {}); }

  bool has_unconsumed() const { return !given_.empty(); }
  bool has_frames() const;
  /// Whether every writer has ended, and the client was given all their frames.
  bool is_complete() const;
  void spill();

private:
  struct channel {
    frame_store frames;
    bool has_ended = false;

    bool is_exhausted() const { return has_ended && frames.empty(); }
  };

  bool find_turn();
  void pass_turn() { turn_ = (turn_ + 1) % channels_.size(); }

  std::vector<channel> channels_;
  bool ordered_;
  uint64_t credit_bytes_;
  uint32_t turn_ = 0;
  std::deque<receipt> given_;
  uint64_t given_bytes_ = 0;
  std::vector<receipt> due_;
};

} // namespace volley
