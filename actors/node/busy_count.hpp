#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>

namespace volley {

/// Counts work in progress, so that a thread outside the actors can wait for there to be none.
class busy_count {
  struct leaver {
    void operator()(busy_count* count) const {
      const std::scoped_lock lock{count->mutex_};
      if (--count->tokens_ == 0)
        count->idle_.notify_all();
    }
  };

public:
  using token = std::unique_ptr<busy_count, leaver>;

  token enter() {
    const std::scoped_lock lock{mutex_};
    ++tokens_;
    return token{this};
  }

  bool wait_until(std::chrono::steady_clock::time_point deadline) {
    std::unique_lock lock{mutex_};
    return idle_.wait_until(lock, deadline, [this] { return tokens_ == 0; });
  }

  void wait() {
    std::unique_lock lock{mutex_};
    idle_.wait(lock, [this] { return tokens_ == 0; });
  }

private:
  std::mutex mutex_;
  std::condition_variable idle_;
  size_t tokens_ = 0;
};

} // namespace volley
