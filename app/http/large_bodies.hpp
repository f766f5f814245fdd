#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

namespace volley {

/// Bounds the memory of large requests, which lies outside the queries' budget. Thread-safe.
///
/// Their bytes count from when they arrive until their work ends, and too many are refused. Parsing and
/// planning a body takes up to a few hundred times its size, but briefly, so for that they take turns.
class large_bodies {
public:
  /// Smaller bodies are bounded by the limits on connections and queries.
  static constexpr uint64_t least_bytes = uint64_t{32} << 10U;

  /// One request's part, which it gives back when it is destroyed.
  class share {
  public:
    explicit share(large_bodies& all) : all_{all} {}
    share(const share&) = delete;
    share& operator=(const share&) = delete;
    ~share();

    /// Throws a `query_error` if there is no room.
    void grow_to(uint64_t bytes);
    /// Once the body is whole. `start` is called from any thread, and must keep this share alive until then.
    void await_turn(std::function<void()> start);
    /// Does nothing unless it has the turn.
    void end_turn();

  private:
    friend class large_bodies;

    large_bodies& all_;
    uint64_t bytes_ = 0;
    bool has_turn_ = false;
  };

  /// Before any request. Whatever the memory, two of the largest bodies are held, and one is parsed.
  void fit_to(uint64_t memory_bytes, uint64_t largest_body_bytes);

private:
  struct waiter {
    share* owner;
    std::function<void()> start;
  };

  void give_turns(std::unique_lock<std::mutex> lock);

  uint64_t most_held_bytes_ = 0;
  uint64_t most_parsed_bytes_ = 0;
  std::mutex mutex_;
  uint64_t held_bytes_ = 0;
  uint64_t parsed_bytes_ = 0; ///< Of those that have the turn.
  std::deque<waiter> waiting_;
};

} // namespace volley
