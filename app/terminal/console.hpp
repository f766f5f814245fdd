#pragma once

#include "runtime/base/error.hpp"

#include <chrono>

/// The standard streams, and the user behind them.
namespace volley {

/// Whoever read standard output has gone, as `head` does. That ends a command without a message.
struct output_closed : std::exception {};

/// Writes to standard output at once. Throws `output_closed`, or a `query_error` such as for a full disk.
void write_output(std::string_view text);
/// Writes to standard error, where everything but results goes.
void write_message(std::string_view text);

/// How many cells a line of standard output holds, if it is a terminal.
std::optional<size_t> output_width();

/// From now on Ctrl-C and SIGTERM only ask the command to stop. If it has not when the next comes, that one
/// ends the process.
void catch_interrupts();
bool is_interrupted();
void throw_if_interrupted();
/// Forgets a Ctrl-C, so that a shell can go on. False if the request was a SIGTERM, which stands.
bool resume_after_interrupt();

class stopwatch {
public:
  double seconds() const { return std::chrono::duration<double>{clock::now() - start_}.count(); }
  /// `0.8 ms`, `12.34 s`.
  std::string elapsed() const;

private:
  using clock = std::chrono::steady_clock;
  clock::time_point start_ = clock::now();
};

/// A line on standard error that is rewritten in place and finally erased. Only a terminal shows it.
class progress_line {
public:
  progress_line() = default;
  progress_line(const progress_line&) = delete;
  progress_line& operator=(const progress_line&) = delete;
  ~progress_line() { erase(); }

  /// Adds the time so far. It may be called as often as is handy.
  void show(std::string_view text);
  void erase();

private:
  stopwatch started_;
  double next_seconds_ = 0.2; ///< Quick work shows no progress.
  bool is_shown_ = false;
};

} // namespace volley
