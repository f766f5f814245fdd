#pragma once

#include "runtime/frames/frame.hpp"

#include <deque>
#include <memory>

namespace volley {

class spill_file;

/// Holds frames in order of arrival, and moves them to a temporary file when memory is short. A spilled frame
/// is mapped back, so its reader cannot tell the difference.
class frame_store {
public:
  explicit frame_store(bool always_spill = false);
  frame_store(frame_store&& other) noexcept;
  frame_store& operator=(frame_store&& other) noexcept;
  ~frame_store();

  void push(frame held);
  frame pop();
  const std::deque<frame>& frames() const { return frames_; }
  bool empty() const { return frames_.empty(); }

  /// Moves every frame that is still in memory to the file.
  void spill();

  size_t held_bytes() const { return held_bytes_; }
  /// All that was ever written to the file.
  size_t spilled_bytes() const { return spilled_bytes_; }

private:
  bool always_spill_;
  std::deque<frame> frames_;
  size_t frames_on_disk_ = 0; ///< They are the oldest.
  size_t held_bytes_ = 0;
  size_t spilled_bytes_ = 0;
  std::unique_ptr<spill_file> file_;
};

} // namespace volley
