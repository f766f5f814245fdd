#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>

namespace volley {

/// Work that several partitions need and so do together, such as building a join table. It comes in phases; a
/// phase starts when all the tasks of the one before have ended. Nobody blocks. Thread-safe.
class shared_tasks {
public:
  enum class outcome : uint8_t {
    worked,
    must_wait, ///< Others are running the last tasks of a phase.
    complete,
  };

  /// `run` is called with each number below `count`. A task may add phases.
  void add_phase(size_t count, std::function<void(size_t)> run);

  /// Runs one task. If any task has thrown, it throws that to every caller.
  outcome help();

  bool has_failed() const;

private:
  struct phase {
    size_t count = 0;
    std::function<void(size_t)> run;
    size_t started = 0;
    size_t ended = 0;
  };

  mutable std::mutex mutex_;
  std::deque<phase> phases_;
  std::exception_ptr failure_;
};

} // namespace volley
